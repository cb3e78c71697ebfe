"""The one way out of a project's network: an HTTP proxy that reaches only the hosts that were granted."""

import base64
import fnmatch
import socket
import urllib.parse
from collections.abc import Callable, Sequence

from cheap_labor.base import environment
from cheap_labor.process import relay
from cheap_labor.process.namespace import Namespace

_LONGEST_HEAD = 1 << 16
_SECONDS = 30


def start(namespace: Namespace, hosts: Callable[[], Sequence[str]]) -> relay.Listener:
    """`hosts` is asked at each connection, so a grant that is taken back ends at once."""
    sockets = relay.listen_on_loopback(namespace.new_socket, 0)
    return relay.Listener(sockets, lambda client: _serve(client, hosts()))


def _serve(client: socket.socket, hosts: Sequence[str]) -> None:
    client.settimeout(_SECONDS)
    first, *headers = _read_head(client).decode("latin-1").split("\r\n")
    try:
        method, target, version = first.split(" ")
        is_tunnel = method == "CONNECT"
        url = urllib.parse.urlsplit(f"//{target}" if is_tunnel else target)
        host, port = (url.hostname or "").encode("idna").decode(), url.port or 80
    except ValueError:
        return _refuse(client, "400 Bad Request")
    if not any(fnmatch.fnmatchcase(host, pattern) for pattern in hosts):
        return _refuse(client, "403 Forbidden: domain not in allowlist")
    place = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    path = urllib.parse.urlunsplit(("", "", url.path or "/", url.query, ""))
    headers = [line for line in headers if not line.lower().startswith(("proxy-", "connection:"))]
    try:
        # Through a tunnel even for plain HTTP, or a second request could name any host to the user's proxy.
        server = _connect(host, port, place, "https" if is_tunnel else "http")
    except (OSError, ValueError):
        return _refuse(client, "502 Bad Gateway")
    with server:
        if is_tunnel:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            head = [f"{method} {path} {version}", *headers, "Connection: close", "", ""]
            server.sendall("\r\n".join(head).encode("latin-1"))
        return relay.join(client, server)


def _connect(host: str, port: int, place: str, scheme: str) -> socket.socket:
    proxy = _users_proxy(host, scheme)
    if proxy is None:
        return socket.create_connection((host, port), _SECONDS)
    head = [f"CONNECT {place} HTTP/1.1", f"Host: {place}"]
    if proxy.username:
        login = urllib.parse.unquote_to_bytes(f"{proxy.username}:{proxy.password or ''}")
        head.append(f"Proxy-Authorization: Basic {base64.b64encode(login).decode()}")
    server = socket.create_connection((proxy.hostname, proxy.port or 80), _SECONDS)
    try:
        server.sendall("\r\n".join([*head, "", ""]).encode())
        if _read_head(server).split(b" ")[1:2] != [b"200"]:
            raise ConnectionRefusedError
    except OSError:
        server.close()
        raise
    return server


def _users_proxy(host: str, scheme: str) -> urllib.parse.SplitResult | None:
    variables = {name.lower(): value for name, value in environment.for_codex().items()}
    direct = [name.strip().lstrip(".") for name in variables.get("no_proxy", "").split(",")]
    address = variables.get(f"{scheme}_proxy")
    if not address or any(name == "*" or f".{host}".endswith(f".{name}") for name in direct):
        return None
    return urllib.parse.urlsplit(address if "//" in address else f"//{address}")


def _read_head(connection: socket.socket) -> bytes:
    """A byte at a time, so that what follows stays in the socket."""
    head = bytearray()
    while not head.endswith(b"\r\n\r\n"):
        byte = connection.recv(1)
        if not byte or len(head) > _LONGEST_HEAD:
            raise ConnectionAbortedError
        head += byte
    return bytes(head[:-4])


def _refuse(client: socket.socket, status: str) -> None:
    client.sendall(f"HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".encode())
