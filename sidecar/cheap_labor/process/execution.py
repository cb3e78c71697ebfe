"""One running command, inside the sandbox or outside it."""

import subprocess
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from io import BufferedReader
from pathlib import Path
from typing import cast

from cheap_labor.base import environment
from cheap_labor.process.child import ChildProcess
from cheap_labor.process.output import MOST_BYTES, CommandOutput


@dataclass(frozen=True)
class Command:
    words: list[str]
    cwd: Path
    seconds: float

    @property
    def line(self) -> str:
        """As it would be typed: a shell's script, or else the words."""
        if len(self.words) == 3 and self.words[1] in ("-c", "-lc"):
            return self.words[2]
        return " ".join(self.words)


@dataclass
class Execution:
    """`stopped_because` is set when we ended the command, rather than it ending by itself."""

    command: Command
    interrupt: Callable[[], None]
    exit_code: Future[int] = field(default_factory=Future)
    output: CommandOutput = field(init=False)
    stopped_because: str | None = None
    # The process from which this command descends, and no other does.
    ancestor: int | None = None
    started: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        self.output = CommandOutput(self.command.line)

    def take(self, chunk: bytes, stream: str = "stdout") -> None:
        self.output.add(chunk, stream)
        if self.output.is_full:
            self.stop(f"it printed more than {MOST_BYTES >> 20} MB")

    def stop(self, because: str) -> None:
        if self.stopped_because is None and not self.exit_code.done():
            self.stopped_because = because
            self.interrupt()

    def ends_within(self, seconds: float) -> bool:
        return not wait([self.exit_code], seconds).not_done

    def finish(self) -> int:
        """Waits for the end, and brings it about when the command's time is up."""
        if not self.ends_within(self.started + self.command.seconds - time.monotonic()):
            self.stop(f"it ran for more than {self.command.seconds:g} s")
        return self.exit_code.result()


def start_unconfined(command: Command) -> Execution:
    """Runs it outside the sandbox, with the user's PATH: no program that a model planted is on that."""
    child = ChildProcess(
        command.words,
        command.cwd,
        environment.for_programs(),
        stdin=subprocess.DEVNULL,
        stderr=subprocess.STDOUT,
    )
    execution = Execution(command, child.interrupt, ancestor=child.process.pid)

    def collect() -> None:
        try:
            with cast(BufferedReader, child.process.stdout) as output:
                while chunk := output.read1():
                    execution.take(chunk)
        finally:
            execution.exit_code.set_result(child.end())

    threading.Thread(target=collect, daemon=True).start()
    return execution
