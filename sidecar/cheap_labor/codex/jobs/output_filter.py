"""Masks what Codex's commands print, before Codex has it and can send it to its model.

Codex starts each command in bash or zsh, and both first read a file that a variable names. Ours runs the
command with its output going to the sidecar through a named pipe, and prints what comes back through another.
So the command's text, which the human approves and Codex's rules match, stays as the model wrote it.
"""

import os
import select
import shlex
import shutil
import stat
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace

from cheap_labor.base.errors import log
from cheap_labor.jobs.job import Job
from cheap_labor.redaction import scope
from cheap_labor.redaction.mask import MASK
from cheap_labor.redaction.stream import MaskedStream
from cheap_labor.sandbox.policy import Policy
from cheap_labor.sandbox.support_files import SupportFiles

ABOUT_MASKS = (
    f"{MASK} stands for a secret that you aren't shown. The file has the real value. "
    "Keep that line out of your patches, context included, and never rewrite a file that has one."
)

# The pipes lie where sandboxed code can swap them, and an approved command runs outside the sandbox.
# So both sides check what they opened. A process left in the background may hold a pipe open, hence $end.
_STARTUP = """\
unset BASH_ENV ZDOTDIR
script=${{BASH_EXECUTION_STRING-$ZSH_EXECUTION_STRING}} name=$$-$RANDOM$RANDOM
pipes={folder}/$name end={end}
{mkfifo} "$pipes.in" "$pipes.out" && [ -p {folder}/requests ] &&
    echo "$name" >>{folder}/requests &&
    exec 8>>"$pipes.in" 7<"$pipes.out" && [ -p /dev/fd/7 ] && [ -p /dev/fd/8 ] ||
    {{ echo "cheap-labor can't mask this command's output, so it wasn't run." >&2; exit 125; }}
{cat} <&7 8>&- &
trap : INT
printf '%s\\0' "$script" >&8
"${{BASH:-$ZSH_ARGZERO}}" -c "$script" >&8 2>&8 7<&- 8>&-
code=$?
printf %s "$end" >&8
wait
exit $code
"""
# sh reads no such file. Where the model asks for it, Codex takes the first on the PATH.
_SH = """\
#!/bin/sh
[ "$BASH_ENV" = {startup} ] && exec {bash} "$@"
exec /bin/sh "$@"
"""
_OPENS_WITHIN_SECONDS = 30
# Output is masked in pieces, each as large as it can be without keeping Codex waiting.
_QUIET_SECONDS = 0.1
_PROMPT_SECONDS = 0.5
_LARGEST_PIECE = 1 << 20


class OutputFilter:
    """For one app-server, which must be started with `policy`."""

    def __init__(self, policy: Policy, job: Job) -> None:
        self._job = job
        self._end = os.urandom(12).hex().encode()
        self._support = SupportFiles()
        self._path = tempfile.mkdtemp(prefix=".output-", dir=policy.scratch)
        self._folder = os.open(self._path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        os.mkfifo(f"{self._path}/requests", 0o600)
        self._requests = self._open("requests", os.O_RDWR)
        self._is_closed = False
        self.policy = self._with_startup_file(policy)
        threading.Thread(target=self._listen, name="codex-output", daemon=True).start()

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            os.write(self._requests, b"\n")  # wakes the listener
            self._support.close()
            shutil.rmtree(self._path, ignore_errors=True)

    def _with_startup_file(self, policy: Policy) -> Policy:
        def program(name: str) -> str:
            return shlex.quote(shutil.which(name, path=f"{os.defpath}:{policy.outer_path}") or name)

        folder, end = shlex.quote(self._path), self._end.decode()
        script = _STARTUP.format(folder=folder, end=end, mkfifo=program("mkfifo"), cat=program("cat"))
        startup = self._support.put(".zshenv", os.fsencode(script))
        sh = self._support.put(
            "sh", os.fsencode(_SH.format(startup=shlex.quote(startup), bash=program("bash"))), 0o700
        )
        home, programs = os.path.dirname(startup), os.path.dirname(sh)
        added = {"BASH_ENV": startup, "ZDOTDIR": home, "PATH": f"{programs}:{policy.variables['PATH']}"}
        return replace(policy, visible=(*policy.visible, home, programs), variables=policy.variables | added)

    def _listen(self) -> None:
        with open(self._requests, "rb") as requests:
            while (line := requests.readline(100)) and not self._is_closed:
                if (name := line.strip()).replace(b"-", b"").isdigit():
                    threading.Thread(target=self._serve, args=[name.decode()], daemon=True).start()
        os.close(self._folder)

    def _serve(self, name: str) -> None:
        try:
            with ExitStack() as stack, scope.using(self._job.masking):
                source = self._open(f"{name}.in", os.O_RDONLY)
                stack.callback(os.close, source)
                with open(self._open_for_writing(f"{name}.out"), "wb") as target:
                    for text in self._masked(source):
                        target.write(text.encode())
                        target.flush()
                for ending in ("in", "out"):
                    with suppress(FileNotFoundError):
                        os.unlink(f"{self._path}/{name}.{ending}")
                while os.read(source, _LARGEST_PIECE):  # or a process in the background would be killed
                    pass
        except BrokenPipeError:
            pass  # the command was ended
        except Exception:
            log().exception("the output of a command of Codex's was cut off")

    def _masked(self, source: int) -> Iterator[str]:
        stream, pending, is_explained = None, b"", False
        for piece in _pieces(source, self._end):
            pending += piece
            if stream is None:
                command, is_whole, rest = pending.partition(b"\0")
                if not is_whole:
                    continue
                stream, pending = MaskedStream(command.decode(errors="replace")), rest
            text = stream.add(pending) if piece else stream.flush()
            self._job.masks_shown.update(stream.masks)
            pending = b""
            yield text
            if stream.masks and stream.is_at_line_start and not is_explained:
                is_explained = True
                yield f"[{ABOUT_MASKS}]\n"

    def _open(self, name: str, flags: int) -> int:
        pipe = os.open(name, flags | os.O_NONBLOCK | os.O_NOFOLLOW, dir_fd=self._folder)
        if not stat.S_ISFIFO(os.fstat(pipe).st_mode):
            os.close(pipe)
            raise OSError(f"{name} is no pipe")
        os.set_blocking(pipe, True)
        return pipe

    def _open_for_writing(self, name: str) -> int:
        """That fails until the shell has the other end open."""
        deadline = time.monotonic() + _OPENS_WITHIN_SECONDS
        while time.monotonic() < deadline and not self._is_closed:
            with suppress(OSError):
                return self._open(name, os.O_WRONLY)
            time.sleep(0.002)
        raise BrokenPipeError


def _pieces(source: int, end: bytes) -> Iterator[bytes]:
    """What arrives before `end`. An empty piece says that nothing more is coming, for now or for good."""
    arrivals = select.poll()
    arrivals.register(source, select.POLLIN)
    piece, deadline = b"", None
    while True:
        if arrivals.poll(1000 * (_QUIET_SECONDS if piece else _PROMPT_SECONDS)):
            chunk = os.read(source, _LARGEST_PIECE)  # more than a pipe holds, so `end` comes whole
            piece += chunk.partition(end)[0]
            if not chunk or end in chunk:
                yield from (piece, b"")
                return
            deadline = deadline or time.monotonic() + _PROMPT_SECONDS
            if len(piece) < _LARGEST_PIECE and time.monotonic() < deadline:
                continue
        yield piece
        piece, deadline = b"", None
