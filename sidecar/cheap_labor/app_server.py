"""A blocking, thread-safe client of `codex app-server`: JSON-RPC, one object to a line."""

import itertools
import json
import re
import shutil
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Self, cast

from cheap_labor import __version__
from cheap_labor.base import environment
from cheap_labor.base.errors import UserError, log
from cheap_labor.process.child import ChildProcess

Json = dict[str, Any]

NOT_INSTALLED = (
    "Codex is not on the PATH. Install it (`npm install -g @openai/codex`), then run `codex login`."
)
# Not part of the protocol: what listeners get when the process has gone.
EXITED = "appServer/exited"

_METHOD_NOT_FOUND = -32601
_ROUTINE_COMPLAINT = re.compile(rb"^WARNING|will use the bundled bubblewrap")


class CodexError(UserError):
    """Codex refused a request, didn't answer, or has gone."""


def replaceable(program: str) -> str:
    return (
        f"Sandboxed code could replace {program}. Ask the user to install Codex in a folder that it "
        "can't write, and to run `cheap-labor allow` where that one is first on the PATH."
    )


def _ignore(method: str, params: Json) -> None:
    return None


class AppServer:
    """One running app-server. `config` overrides the user's config.toml, for this process only.

    `launcher` is the words of a program that starts it.
    `on_notification` runs on the reader's thread, so it only takes note. `on_request` gets a thread of
    its own for each of Codex's questions, and may wait for a human; returning None refuses.
    """

    def __init__(
        self,
        cwd: Path,
        *,
        config: Mapping[str, object] | None = None,
        env: Mapping[str, str] | None = None,
        launcher: Sequence[str] = (),
        on_notification: Callable[[str, Json], None] = _ignore,
        on_request: Callable[[str, Json], Json | None] = _ignore,
    ) -> None:
        program = environment.find_program("codex")
        if program is None:
            exposed = shutil.which("codex", path=environment.terminal_path())
            raise CodexError(replaceable(exposed) if exposed else NOT_INSTALLED)
        overrides = [
            word for key, value in (config or {}).items() for word in ("-c", f"{key}={_toml(value)}")
        ]
        self._on_notification = on_notification
        self._on_request = on_request
        self._ids = itertools.count(1)
        self._pending: dict[int, Future[Json]] = {}
        self._last_complaints: deque[str] = deque(maxlen=6)
        self._exit_message: str | None = None
        self._writing = threading.Lock()
        self._child = ChildProcess(
            [*launcher, program, *overrides, "app-server"],
            cwd,
            {**environment.for_codex(), "NO_COLOR": "1", **(env or {})},
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self._input = cast(IO[bytes], self._child.process.stdin)
        self._complaints = threading.Thread(target=self._read_complaints, daemon=True)
        self._complaints.start()
        threading.Thread(target=self._read_messages, name="codex-reader", daemon=True).start()
        try:
            client = {"name": "cheap-labor", "version": __version__}
            self.request("initialize", {"clientInfo": client, "capabilities": {"experimentalApi": True}})
            self._send({"method": "initialized"})
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pid(self) -> int:
        """Of the process from which Codex and all of its commands descend."""
        return self._child.process.pid

    @property
    def alive(self) -> bool:
        return self._exit_message is None

    def request(self, method: str, params: Json | None = None, timeout: float = 30) -> Json:
        try:
            return self.begin(method, params).result(timeout)
        except TimeoutError:
            raise CodexError(f"Codex didn't answer `{method}` in {timeout:g} s. Try again.") from None

    def begin(self, method: str, params: Json | None = None) -> Future[Json]:
        """Sends a request without waiting for its answer."""
        number = next(self._ids)
        answer = self._pending[number] = Future()
        self._send({"id": number, "method": method, "params": params})
        if not self.alive:
            self._fail_pending()
        return answer

    def close(self) -> None:
        """Returns once Codex and every command that it started have ended."""
        self._child.end()

    def _send(self, message: Json) -> None:
        # If Codex has gone, the reader finds out and fails whatever is pending.
        with self._writing, suppress(OSError, ValueError):
            self._input.write(json.dumps(message).encode() + b"\n")
            self._input.flush()

    def _read_messages(self) -> None:
        with cast(IO[bytes], self._child.process.stdout) as lines:
            for line in lines:
                try:
                    self._dispatch(json.loads(line))
                except Exception:
                    log().exception("a message from Codex couldn't be handled")
        code = self._child.end()
        self._complaints.join()
        with self._writing, suppress(OSError):
            self._input.close()
        said = " ".join(self._last_complaints)[-600:] or "It gave no reason"
        self._exit_message = f"Codex exited with code {code}. {said.rstrip('.')}. Check that `codex` starts."
        self._fail_pending()
        self._on_notification(EXITED, {"message": self._exit_message})

    def _read_complaints(self) -> None:
        with cast(IO[bytes], self._child.process.stderr) as lines:
            for line in lines:
                if line.strip() and not _ROUTINE_COMPLAINT.search(line):
                    self._last_complaints.append(line.decode(errors="replace").strip())

    def _dispatch(self, message: Json) -> None:
        if "method" in message and "id" in message:
            threading.Thread(target=self._answer, args=[message], daemon=True).start()
        elif "method" in message:
            self._on_notification(message["method"], message.get("params") or {})
        elif "error" in message:
            refusal = CodexError(f"Codex refused: {message['error']['message']}")
            self._pending.pop(message["id"]).set_exception(refusal)
        else:
            self._pending.pop(message["id"]).set_result(message["result"])

    def _answer(self, question: Json) -> None:
        result = None
        try:
            result = self._on_request(question["method"], question.get("params") or {})
        finally:
            if result is None:
                refusal = {"code": _METHOD_NOT_FOUND, "message": "cheap-labor can't answer this"}
                self._send({"id": question["id"], "error": refusal})
            else:
                self._send({"id": question["id"], "result": result})

    def _fail_pending(self) -> None:
        with suppress(KeyError):
            while True:
                self._pending.popitem()[1].set_exception(CodexError(self._exit_message))


def _toml(value: object) -> str:
    """`value` as inline TOML, whose strings, numbers and booleans are spelled as in JSON."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{_toml(key)}={_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
