"""An anyio stream as the reader and the writer that pygls expects."""

from contextlib import suppress

import anyio
from anyio.streams.buffered import BufferedByteStream

from cheap_labor.launch.wire import LONGEST_MESSAGE
from cheap_labor.lsp.trigger import Trigger

HUNG_UP = (anyio.IncompleteRead, anyio.BrokenResourceError, anyio.ClosedResourceError)


class Reader:
    def __init__(self, stream: BufferedByteStream) -> None:
        self._stream = stream

    async def readline(self) -> bytes:
        return await self._stream.receive_until(b"\n", LONGEST_MESSAGE) + b"\n"

    async def readexactly(self, n: int) -> bytes:
        return await self._stream.receive_exactly(n)


class Writer:
    """pygls writes without waiting, so what it writes is queued here, and `run` sends it in order."""

    def __init__(self, stream: BufferedByteStream) -> None:
        self.is_closed = False
        self._stream = stream
        self._queued: list[bytes] = []
        self._due = Trigger()
        self._all_sent = anyio.Event()
        self._all_sent.set()

    def write(self, data: bytes) -> None:
        if self.is_closed:
            return
        self._queued.append(data)
        if self._all_sent.is_set():
            self._all_sent = anyio.Event()
        self._due.set()

    def close(self) -> None:
        """What was written before is still sent."""
        self.is_closed = True
        self._due.set()

    async def drain(self) -> None:
        await self._all_sent.wait()

    async def run(self) -> None:
        """Sends until either side closes, and then closes the stream."""
        with suppress(*HUNG_UP):
            while not self.is_closed:
                await self._due.wait()
                while self._queued:
                    batch, self._queued = self._queued, []
                    await self._stream.send(b"".join(batch))
                self._all_sent.set()
        self.is_closed = True
        self._all_sent.set()
        await self._stream.aclose()
