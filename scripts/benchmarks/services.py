"""The verbs that start and end things: the sidecar, the tunnel, an approval, and the demo."""

import os
import subprocess
import time
from functools import partial

import pytest

from cheap_labor.launch import control
from cheap_labor.launch.control_calls import Calls
from scripts.benchmarks.lab import PYTHON, Lab
from tests.support.codex import real_codex
from tests.support.doors import Bridge, cli
from tests.support.setup import REAL_CLIENT, STAND_IN, put_on_path, set_up_tunnel
from tests.support.tunnel_service import running_tunnel_service


def run(lab: Lab) -> None:
    _time_sidecar(lab)
    _time_deny(lab)
    with pytest.MonkeyPatch.context() as patches, running_tunnel_service() as openai:
        (lab.home / "bin").mkdir(exist_ok=True)
        client = put_on_path("tunnel-client", openai.script_for([REAL_CLIENT] if REAL_CLIENT else STAND_IN))
        patches.setenv("PATH", str(client.parent), prepend=os.pathsep)
        try:
            _time_tunnel(lab)
        finally:
            cli("tunnel", "stop")
    (scratch := lab.home / "services").mkdir()
    with pytest.MonkeyPatch.context() as patches, real_codex(scratch, patches):
        lab.row("`demo`, with Codex", partial(cli, "demo"), PYTHON, runs=3)


def _time_sidecar(lab: Lab) -> None:
    served: list[subprocess.Popen[bytes]] = []

    def serve() -> None:
        served.append(subprocess.Popen(["cheap-labor", "serve"], stderr=subprocess.DEVNULL))
        while not control.call_if_running(Calls.status):
            assert served[-1].poll() is None
            time.sleep(0.002)

    def stop() -> None:
        cli("stop")
        while served:
            served.pop().wait()

    lab.row("`serve`, until it answers", serve, PYTHON, before=stop, runs=5)
    stop()
    lab.row("`stop`", partial(cli, "stop"), PYTHON, before=partial(control.call, Calls.status), runs=5)


def _time_deny(lab: Lab) -> None:
    waiting = []

    def ask() -> None:
        (folder := lab.home / f"unopened-{len(waiting)}").mkdir()
        waiting.append(Bridge().call("init", project=str(folder)).approval)

    control.call(Calls.status)
    lab.row("`deny`", lambda: cli("deny", waiting[-1]), PYTHON, before=ask, runs=5)


def _time_tunnel(lab: Lab) -> None:
    """The first poll ends after 0.1 s, so these hold that, the client's start-up and ours, and no network."""
    start, stop = (partial(cli, "tunnel", verb) for verb in ("start", "stop"))
    lab.row("`tunnel setup`", set_up_tunnel, PYTHON, before=stop, runs=5)
    lab.row("`tunnel start`", start, PYTHON, before=stop, runs=5)
    lab.row("`tunnel stop`", stop, PYTHON, before=start, runs=5)
    lab.row("`tunnel restart`", partial(cli, "tunnel", "restart"), PYTHON, before=start, runs=5)
    lab.row("`tunnel logs`", partial(cli, "tunnel", "logs"), PYTHON, runs=5)
