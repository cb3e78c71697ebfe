"""A stand-in for OpenAI's tunnel-client 0.0.12, where that isn't installed.

It is as strict about flags and profiles, and polls, logs and counts as that does. The tests in
tests/setup/test_tunnel.py run with both, which keeps them alike.
"""

import argparse
import http.client
import json
import os
import re
import shutil
import socket
import socketserver
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import urlsplit

import yaml


def keys(names):
    return dict.fromkeys(names.split())


MITIGATIONS = {"tunnel_use_forbidden": "use credentials that have access to this tunnel"}
TLS = "http_proxy client_cert client_key"
SCHEMA = {
    **keys("config_version ca_bundle http_proxy"),
    "control_plane": keys(
        f"base_url url_path tunnel_id organization_id api_key {TLS} max_inflight_requests poll_timeout "
        "poll_deadline_guardrail poll_channels extra_headers"
    ),
    "log": keys("level format file http_raw_unsafe"),
    "health": keys("listen_addr unix_socket url_file"),
    "admin_ui": keys("allow_remote open_browser log_buffer_events"),
    "process": keys("pid_file"),
    "proxy": keys("check_interval"),
    "cloudflared": keys("token managed path ready_timeout"),
    "mcp": {
        "server_urls": keys(f"channel url unix_socket {TLS}"),
        "commands": keys("channel command"),
        **keys(
            f"{TLS} extra_headers discovery_extra_headers startup_wait_timeout connection_max_ttl "
            "max_concurrent_requests"
        ),
    },
}


def require(condition, complaint):
    if not condition:
        sys.exit(f"Error: {complaint}")


def check_keys(value, schema):
    for entry in value if isinstance(value, list) else [value]:
        for key, inner in entry.items():
            require(key in schema, f"yaml: unmarshal errors:\n  field {key} not found in type fileConfig")
            if schema[key]:
                check_keys(inner, schema[key])


def load(path):
    require(path.endswith(".yaml"), "profile file must end with .yaml")
    profile = yaml.safe_load(Path(path).read_text())
    check_keys(profile, SCHEMA)
    require(profile.get("config_version", 1) == 1, "unsupported config_version")
    plane, log = profile["control_plane"], profile.get("log", {})
    # As in the real one, the environment wins over the profile.
    plane["tunnel_id"] = os.environ.get("CONTROL_PLANE_TUNNEL_ID", plane["tunnel_id"])
    require("MCP_COMMAND" not in os.environ, 'duplicate channel "main"')
    require(re.fullmatch("tunnel_[a-z0-9]{32}", plane["tunnel_id"]), "invalid tunnel ID")
    if plane["api_key"].startswith("file:"):
        plane["api_key"] = Path(plane["api_key"][5:]).read_text().strip()
    plane["api_key"] = os.environ.get("CONTROL_PLANE_API_KEY", plane["api_key"])
    require(re.fullmatch("[0-9A-Za-z_-]+", plane["api_key"]), "control plane API key is malformed")
    require(log.get("format") in ("json", "struct-text") or not log, "log level requires a log format")
    require(re.fullmatch(r"\d+(ms|s|m)", profile["mcp"].get("startup_wait_timeout", "0s")), "bad duration")
    (server,) = profile["mcp"]["server_urls"]
    require("," not in server["unix_socket"], "invalid mcp.server-url entry")
    return plane, profile["health"]["unix_socket"], server


def log(level, message, **fields):
    record = {"time": datetime.now(UTC).isoformat(), "level": level, "msg": message, **fields}
    os.write(1, json.dumps(record, separators=(",", ":")).encode() + b"\n")


class Client:
    def __init__(self, plane, server):
        self.plane, self.server = plane, server
        self.last_success = self.errors = 0

    def ask_service(self, path, body=None):
        connection = http.client.HTTPConnection(urlsplit(os.environ["CONTROL_PLANE_BASE_URL"]).netloc)
        headers = {"Authorization": f"Bearer {self.plane['api_key']}"}
        if "organization_id" in self.plane:
            headers["OpenAI-Organization"] = self.plane["organization_id"]
        url = f"/v1/tunnels/{self.plane['tunnel_id']}{path}"
        connection.request("POST" if body else "GET", url, body and json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, json.load(response)

    def keep_polling(self):
        if self.ask_service("")[0] == 200:
            log("INFO", "tunnel metadata fetched")
        while True:
            status, answer = self.ask_service("/poll")
            if status == 200:
                self.last_success = int(time.time())
                for command in answer["commands"]:
                    threading.Thread(target=self.deliver, args=[command]).start()
                continue
            self.errors += 1
            code, message = answer["error"].get("code", ""), answer["error"]["message"]
            told = {"error_code": code, "error_message": message, "mitigation": MITIGATIONS.get(code, "")}
            log("WARN", "poll failed; backing off", status_code=status, **told)
            time.sleep(1)

    def deliver(self, command):
        status, reply = self.forward(command)
        request = {"request_id": command["request_id"]}
        if reply is None and status >= 400:
            cause = {"failure_source": "target_http", "transport_error_kind": "unknown"}
            log("WARN", "dispatcher received MCP upstream error", status_code=status, **request, **cause)
            reply = {"error": {"code": -32603, "message": http.client.responses[status]}}
        else:
            log("INFO", "dispatcher forwarded command to MCP server", **request)
        self.ask_service("/response", {**request, "resp_code": status, "resp_json": reply})

    def forward(self, command):
        url = urlsplit(self.server["url"])
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        headers |= {name: value for name, [value] in command["headers"].items()}
        connection = http.client.HTTPConnection(url.netloc)
        with socket.socket(socket.AF_UNIX) as connection.sock:
            try:
                connection.sock.connect(self.server["unix_socket"])
                connection.request("POST", url.path, json.dumps(command["jsonrpc"]), headers)
                response = connection.getresponse()
                body = response.read()
            except OSError:
                return 502, None
        return response.status, json.loads(body) if body.startswith(b"{") else None

    def metrics(self):
        scope = 'otel_scope_name="controlplane"'
        lines = [f"commands_poll_last_successful_timestamp_seconds{{{scope}}} {self.last_success:.9e}"]
        if self.errors:
            lines.append(f'commands_poll_errors_total{{error_kind="other",{scope}}} {self.errors}')
        return "\n".join(lines) + "\n"


def run(profile_file):
    plane, health_socket, server = load(profile_file)
    client = Client(plane, server)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            page = {"/metrics": client.metrics(), "/readyz": "ready"}[self.path].encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(page)))
            self.end_headers()
            self.wfile.write(page)

        def log_message(self, *_):
            pass

    with socket.socket(socket.AF_UNIX) as probe:
        require(probe.connect_ex(health_socket), "health unix socket is already accepting connections")
    Path(health_socket).unlink(missing_ok=True)
    log("INFO", "OnStart hook executed")
    codex = os.environ.get("TUNNEL_CLIENT_CODEX_APP_SERVER_CMD", "codex")
    if shutil.which(codex):
        threading.Thread(target=subprocess.run, args=[[codex, "app-server"]]).start()
    log("INFO", "tunnel-client started")
    threading.Thread(target=client.keep_polling, daemon=True).start()
    socketserver.ThreadingUnixStreamServer(health_socket, Handler).serve_forever()


if __name__ == "__main__":
    parser = argparse.ArgumentParser("tunnel-client", allow_abbrev=False)
    parser.add_argument("--version", action="version", version="0.0.12+abc (git sha: abc)")
    parser.add_argument("verb", choices=["run"])
    parser.add_argument("--profile-file", required=True)
    run(parser.parse_args().profile_file)
