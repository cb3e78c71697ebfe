"""One HTTP exchange on a Unix socket."""

import http.client
import json
import socket

_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream, */*"}


def fetch(socket_path: str, path: str, body: object = None, timeout: float = 5) -> str:
    """The answer to a GET, or to a POST of `body` as JSON. Anything but 200 is an `OSError`."""
    connection = http.client.HTTPConnection("localhost")
    with socket.socket(socket.AF_UNIX) as connection.sock:
        connection.sock.settimeout(timeout)
        connection.sock.connect(socket_path)
        try:
            if body is None:
                connection.request("GET", path)
            else:
                connection.request("POST", path, json.dumps(body), _HEADERS)
            with connection.getresponse() as response:
                if response.status != 200:
                    raise OSError(f"{path} answered HTTP {response.status}")
                return response.read().decode(errors="replace")
        except http.client.HTTPException as error:
            raise OSError(f"{path} gave no HTTP answer") from error
