"""10,000 mixed calls, ten at a time, on 20 projects. What the sidecar holds must level off."""

import random
from concurrent.futures import ThreadPoolExecutor

import psutil

from scripts.benchmarks.lab import Lab
from tests.support.doors import Bridge, appending, cli, hook, patch_of, sidecar_pid
from tests.support.repos import CORE, Repo, guarded_repo

ON_REQUEST = True


def run(lab: Lab) -> None:
    cli("stop")
    repos = [guarded_repo(lab.home / f"soak/{number}") for number in range(20)]
    chats = [(repo, Bridge.armed(repo.root, "auto")) for repo in repos]
    sidecar = psutil.Process(sidecar_pid())
    for stage in range(1, 5):
        with ThreadPoolExecutor(10) as pool:
            list(pool.map(lambda pair, seed=stage: _use(*pair, random.Random(seed)), chats))
        held = f"{sidecar.num_fds()} descriptors, {sidecar.num_threads()} threads"
        held += f", {len(sidecar.children())} children"
        print(
            f"| after {stage * 2500:,} calls: {sidecar.memory_info().rss >> 20} MB, {held} | | | | | |",
            flush=True,
        )
    assert sidecar_pid() == sidecar.pid
    cli("mode", "normal")


def _use(repo: Repo, chat: Bridge, dice: random.Random) -> None:
    chat.checkpoint()
    calls = [
        chat.git_status,
        chat.git_diff,
        chat.git_log,
        chat.list_tree,
        chat.checkpoint,
        chat.rollback,
        lambda: chat.grep(pattern="rate|width"),
        lambda: chat.read_file(path=CORE),
        lambda: chat.refused("read_file", path="../outside"),
        lambda: chat.refused("edit_file", path=CORE, search="1", replace="2"),
        lambda: chat.edit_file(path="README.md", search="Shop", replace=f"Shop {dice.random()}"),
        lambda: chat.plan_write(file="PLAN.md", content=f"{dice.random()} {CORE}"),
        lambda: chat.workspace_assess_change(paths=[CORE]),
        lambda: hook(repo.root, tool_input={"command": patch_of(appending(CORE))}),
    ]
    for _ in range(124):
        dice.choice(calls)()
