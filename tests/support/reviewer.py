"""A stand-in for a provider's Responses API, on loopback."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cheap_labor.review import freshness, receipts

KEY = "an-unusual-key-that-no-pattern-masks"


def finding(path, line=1, severity="error", message="This is wrong."):
    return {"path": path, "line": line, "severity": severity, "message": message}


def response(*content, **fields):
    message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
    message["content"] = list(content)
    output = [{"type": "reasoning", "id": "rs_1", "summary": []}, message]
    return {
        "id": "resp_1",
        "object": "response",
        "status": "completed",
        "error": None,
        "output": output,
    } | fields


def saying(text, **fields):
    return response({"type": "output_text", "text": text, "annotations": []}, **fields)


def verdict(outcome="PASS", *findings):
    lists = {
        "findings": findings,
        "evidence": ["+ a line"],
        "checked": ["the logic"],
        "gaps": ["no tests ran"],
    }
    return saying(json.dumps({"verdict": outcome, **lists}))


def sent(provider):
    """The text of the one request that it got."""
    [request] = provider.requests
    return request["body"]["input"]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append({"path": self.path, "headers": self.headers, "body": body})
        reply = server.reply() if callable(server.reply) else server.reply
        self.send_response(server.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        with suppress(ConnectionError):
            for piece in [json.dumps(reply).encode()] if isinstance(reply, dict) else reply:
                self.wfile.write(piece)

    def log_message(self, *_):
        pass


@contextmanager
def stand_in_provider():
    """`reply` is a JSON object, pieces of bytes, or a function that gives either. `env` points here."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.status, server.reply = [], 200, verdict()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.env = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": server.url, "NO_PROXY": "*", "no_proxy": "*"}
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def newest_review(project):
    receipt = next(receipts.listed(project), None)
    return receipt and freshness.assess(project, project.change(), receipt)


def is_current(review):
    return not review.stale and not review.unreviewed
