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
from tests.support.setup import STAND_IN, put_on_path, set_up_tunnel


def run(lab: Lab) -> None:
    _time_sidecar(lab)
    _time_deny(lab)
    with pytest.MonkeyPatch.context() as patches:
        (lab.home / "bin").mkdir(exist_ok=True)
        patches.setenv("PATH", str(put_on_path("tunnel-client", STAND_IN).parent), prepend=os.pathsep)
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
    """The stand-in's first poll succeeds at once, so these hold its start-up and ours, and no network."""
    start, stop = (partial(cli, "tunnel", verb) for verb in ("start", "stop"))
    lab.row("`tunnel setup`", set_up_tunnel, PYTHON, before=stop, runs=5)
    lab.row("`tunnel start`", start, PYTHON, before=stop, runs=5)
    lab.row("`tunnel stop`", stop, PYTHON, before=start, runs=5)
    lab.row("`tunnel restart`", partial(cli, "tunnel", "restart"), PYTHON, before=start, runs=5)
    lab.row("`tunnel logs`", partial(cli, "tunnel", "logs"), PYTHON, runs=5)
