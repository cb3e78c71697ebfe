"""A stand-in for OpenAI's tunnel-client, as strict about flags and profiles as its source (0.0.13-dev).

It reaches no network. A key that holds "revoked" is refused with 401, and ChatGPT's side of the tunnel
is `POST /stand-in/mcp` on the health socket, which it forwards as the real one forwards a polled call.
"""

import argparse
import http.client
import json
import os
import re
import socket
import socketserver
import sys
import time
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import urlsplit

import yaml


def keys(names):
    return dict.fromkeys(names.split())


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
            require(key in schema, f"field {key} not found in the profile's schema")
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
    return plane["api_key"], profile["health"]["unix_socket"], server


def forward(server, body):
    url = urlsplit(server["url"])
    connection = http.client.HTTPConnection(url.netloc)
    with socket.socket(socket.AF_UNIX) as connection.sock:
        try:
            connection.sock.connect(server["unix_socket"])
            headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
            connection.request("POST", url.path, body, headers)
            response = connection.getresponse()
            return response.status, response.read()
        except OSError:
            return 502, b""


def run(profile_file):
    key, health_socket, server = load(profile_file)
    is_refused = "revoked" in key

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            scope = 'otel_scope_name="controlplane"'
            metrics = (
                "# TYPE commands_poll_last_successful_timestamp_seconds gauge\n"
                f"commands_poll_last_successful_timestamp_seconds{{{scope}}} "
                f"{0 if is_refused else int(time.time()):.9e}\n"
            ) + (f'commands_poll_errors_total{{error_kind="other",{scope}}} 1\n' if is_refused else "")
            pages = {"/metrics": metrics, "/healthz": "live", "/readyz": "ready"}
            self.reply(200 if self.path in pages else 404, pages.get(self.path, "").encode())

        def do_POST(self):
            self.reply(*forward(server, self.rfile.read(int(self.headers["Content-Length"]))))

        def reply(self, status, body):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with socket.socket(socket.AF_UNIX) as probe:
        require(probe.connect_ex(health_socket), "health unix socket is already accepting connections")
    Path(health_socket).unlink(missing_ok=True)
    print(json.dumps({"level": "INFO", "msg": "tunnel-client started"}), flush=True)
    if is_refused:
        failure = {"msg": "poll failed; backing off", "error": f"incorrect key {key}", "status_code": 401}
        print(json.dumps({"level": "WARN", **failure}), flush=True)
    socketserver.ThreadingUnixStreamServer(health_socket, Handler).serve_forever()


if __name__ == "__main__":
    parser = argparse.ArgumentParser("tunnel-client", allow_abbrev=False)
    parser.add_argument("verb", choices=["run"])
    parser.add_argument("--profile-file", required=True)
    run(parser.parse_args().profile_file)
