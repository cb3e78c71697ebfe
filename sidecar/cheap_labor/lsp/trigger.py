"""An event that can be used again."""

import anyio


class Trigger:
    """Wakes one task. However often it is set before that task looks, the task wakes once."""

    def __init__(self) -> None:
        self._event = anyio.Event()

    def set(self) -> None:
        self._event.set()

    async def wait(self) -> None:
        await self._event.wait()
        self._event = anyio.Event()
