"""A blocking client of the Chrome DevTools protocol: JSON over a pipe, each message ended by a NUL."""

import itertools
import json
import os
import selectors
import subprocess
import time
from collections.abc import Callable
from typing import IO, Any, cast

from cheap_labor.base.errors import UserError

Json = dict[str, Any]


class Refused(UserError):
    """The browser answered a command with an error."""


class DevTools:
    """Raises EOFError once the browser has gone, and TimeoutError at `deadline`, a monotonic time."""

    def __init__(self, browser: subprocess.Popen[bytes], deadline: float) -> None:
        self.on_event: Callable[[str, Json], None] = lambda method, params: None
        self._input = cast(IO[bytes], browser.stdin)
        self._output = cast(IO[bytes], browser.stdout).fileno()
        self._deadline = deadline
        self._ids = itertools.count(1)
        self._unread = b""
        self._session: Json = {}

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def open_tab(self) -> None:
        """Later commands go to it."""
        tab = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=tab, flatten=True)

    def send(self, method: str, **params: object) -> int:
        number = next(self._ids)
        message = {"id": number, "method": method, "params": params, **self._session}
        self._input.write(json.dumps(message).encode() + b"\0")
        self._input.flush()
        return number

    def call(self, method: str, **params: object) -> Json:
        number = self.send(method, **params)
        while (message := self._next(self.seconds_left)) is not None:
            if message.get("id") == number:
                if "error" in message:
                    raise Refused(f"The browser refused {method}: {message['error']['message']}")
                return cast(Json, message["result"])
        raise TimeoutError

    def listen(self, seconds: float) -> None:
        """Takes in events for that long."""
        end = time.monotonic() + seconds
        while self._next(end - time.monotonic()) is not None:
            pass

    def _next(self, seconds: float) -> Json | None:
        end = time.monotonic() + seconds
        with selectors.PollSelector() as selector:
            selector.register(self._output, selectors.EVENT_READ)
            while (left := end - time.monotonic()) > 0 and b"\0" not in self._unread:
                if selector.select(left):
                    if not (chunk := os.read(self._output, 1 << 20)):
                        raise EOFError
                    self._unread += chunk
        if left <= 0:
            return None
        text, _, self._unread = self._unread.partition(b"\0")
        message: Json = json.loads(text)
        if "method" in message:
            self.on_event(message["method"], message.get("params", {}))
        return message
