"""Carries TCP connections from one network to another."""

import selectors
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

# Makes a TCP socket of a family, in some network. `socket.socket` does so in the machine's.
NewSocket = Callable[[int], socket.socket]

_LOOPBACKS = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}
_MOST_CONNECTIONS = 200
_CONNECT_SECONDS = 10


def listen_on_loopback(new_socket: NewSocket, port: int) -> list[socket.socket]:
    """Takes `port` at both addresses of localhost, or any port for 0. Raises OSError if it is in use."""
    listeners: list[socket.socket] = []
    try:
        for family in _families(new_socket):
            listeners.append(listener := new_socket(family))
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind((_LOOPBACKS[family], port))
            listener.listen(_MOST_CONNECTIONS)
            port = listener.getsockname()[1]
    except OSError:
        for listener in listeners:
            listener.close()
        raise
    return listeners


def _families(new_socket: NewSocket) -> list[socket.AddressFamily]:
    try:
        with new_socket(socket.AF_INET6) as trial:
            trial.bind(("::1", 0))
    except OSError:
        return [socket.AF_INET]
    return list(_LOOPBACKS)


def connect(new_socket: NewSocket, address: str, port: int) -> socket.socket:
    connection = new_socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        connection.settimeout(_CONNECT_SECONDS)
        connection.connect((address, port))
    except OSError:
        connection.close()
        raise
    return connection


def join(first: socket.socket, second: socket.socket) -> None:
    """Copies both ways until both are done."""
    for each in (first, second):
        each.settimeout(None)
        each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    back = threading.Thread(target=_copy, args=(second, first), daemon=True)
    back.start()
    _copy(first, second)
    back.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    ending = socket.SHUT_WR
    try:
        while chunk := source.recv(1 << 16):
            target.sendall(chunk)
    except OSError:
        ending = socket.SHUT_RDWR
    with suppress(OSError):
        target.shutdown(ending)


class Listener:
    """Gives each connection to `serve`, on a thread of its own. Closing it ends them all."""

    def __init__(self, sockets: list[socket.socket], serve: Callable[[socket.socket], None]) -> None:
        self.port: int = sockets[0].getsockname()[1]
        self._serve = serve
        self._connections: set[socket.socket] = set()
        self._closer, closed = socket.socketpair()
        self._thread = threading.Thread(target=self._accept, args=(sockets, closed), daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closer.close()
        self._thread.join()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self, sockets: list[socket.socket], closed: socket.socket) -> None:
        with selectors.DefaultSelector() as selector:
            for each in (*sockets, closed):
                each.setblocking(False)
                selector.register(each, selectors.EVENT_READ, each)
            while closed not in (ready := [key.data for key, _ in selector.select()]):
                with suppress(OSError):
                    self._take(ready[0].accept()[0])
        for each in (*sockets, closed):
            each.close()

    def _take(self, connection: socket.socket) -> None:
        if len(self._connections) >= _MOST_CONNECTIONS:
            connection.close()
            return
        self._connections.add(connection)
        threading.Thread(target=self._handle, args=[connection], daemon=True).start()

    def _handle(self, connection: socket.socket) -> None:
        try:
            with connection, suppress(OSError):
                connection.setblocking(True)
                self._serve(connection)
        finally:
            self._connections.discard(connection)
