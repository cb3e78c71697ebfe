"""A stand-in for OpenAI's end of the tunnel, on loopback. The real tunnel-client polls it, or our stand-in.

A key that holds "revoked" is refused. So is one that holds "two-organizations", until a request names one.
"""

import itertools
import json
import queue
import select
import shlex
import threading
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class TunnelService(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.poll_seconds = 0.1
        self.commands = queue.SimpleQueue()
        self.replies = {}
        self._numbers = itertools.count()

    def script_for(self, client):
        """A shell script that runs the command `client` so that it polls this service, and no other."""
        url = f"http://127.0.0.1:{self.server_port}"
        return f'CONTROL_PLANE_BASE_URL={url} exec {shlex.join(map(str, client))} "$@"'

    def send(self, message, headers=None, seconds=60):
        """The status and body that ChatGPT gets."""
        name = f"request-{next(self._numbers)}"
        reply = self.replies[name] = Future()
        self.commands.put(
            {
                "request_id": name,
                "shard_token": name,
                "command_type": "jsonrpc",
                "channel": "main",
                "created_at": datetime.now(UTC).isoformat(),
                "headers": {header: [value] for header, value in (headers or {}).items()},
                "jsonrpc": message,
            }
        )
        return reply.result(seconds)

    def result_of(self, method, **params):
        """What ChatGPT gets, or None while a hop is down."""
        with suppress(TimeoutError):
            message = {"jsonrpc": "2.0", "id": 0, "method": method, "params": params}
            return self.send(message, seconds=5)[1].get("result")

    def handle_error(self, *_):
        """A client that is stopped hangs up in the middle of a poll."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        key = self.headers["Authorization"].removeprefix("Bearer ")
        if "revoked" in key:
            self._reply(401, {"error": {"message": f"incorrect key {key}"}})
        elif "two-organizations" in key and not self.headers["OpenAI-Organization"]:
            self._reply(401, {"error": {"code": "tunnel_active_organization_required", "message": "Which?"}})
        elif "forbidden" in key:
            self._reply(403, {"error": {"code": "tunnel_use_forbidden", "message": "Not yours."}})
        elif "/poll" in self.path:
            self._poll()
        else:
            self._reply(200, {"id": self.path.rpartition("/")[2], "name": "laptop", "description": ""})

    def do_POST(self):
        posted = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.replies[posted["request_id"]].set_result((posted["resp_code"], posted.get("resp_json")))
        self._reply(200, {})

    def _poll(self):
        try:
            commands = [self.server.commands.get(timeout=self.server.poll_seconds)]
        except queue.Empty:
            commands = []
        if commands and select.select([self.connection], [], [], 0)[0]:  # the client has hung up
            self.server.commands.put(commands.pop())
        self._reply(200, {"commands": commands})

    def _reply(self, status, body):
        encoded = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    def log_message(self, *_):
        pass


@contextmanager
def running_tunnel_service():
    with TunnelService() as service:
        threading.Thread(target=service.serve_forever, args=[0.05]).start()
        try:
            yield service
        finally:
            service.shutdown()
