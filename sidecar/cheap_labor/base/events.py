"""Tells listeners, on any thread, that something changed."""

from collections.abc import Callable


class Signal:
    """Listeners run on the emitter's thread, so they only note the change and return."""

    def __init__(self) -> None:
        self._listeners: list[Callable[[], None]] = []

    def subscribe(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Returns the function that unsubscribes."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def emit(self) -> None:
        for listener in list(self._listeners):
            listener()
