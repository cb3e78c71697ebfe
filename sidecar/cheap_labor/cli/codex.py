"""`jobs`, `usage` and `grant`."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import click

from cheap_labor.app_server import AppServer, CodexError
from cheap_labor.base import paths
from cheap_labor.base.phrases import count, one_line, shortened
from cheap_labor.cli.terminal import say, table
from cheap_labor.codex import quota
from cheap_labor.codex.usage import by_day
from cheap_labor.git.gateway import find_root
from cheap_labor.jobs.details import Tokens
from cheap_labor.launch import control
from cheap_labor.launch.control_calls import Calls, JobSummary
from cheap_labor.sandbox import extra_access

_MOST_JOBS = 30
_MOST_DAYS = 14
_EVERY_HOST = "*"


@click.command()
@click.argument("job_id", metavar="[ID]", required=False)
@click.option("--cancel", is_flag=True, help="End that job and its commands.")
def jobs(job_id: str | None, cancel: bool) -> None:
    """List recent jobs, or show one."""
    if job_id:
        job = control.call(Calls.job, job_id=job_id, cancel=cancel)
        say(one_line(f"{job['id']}  {job['state']}  {job['title']}  in {job['folder']}"))
        for url in job.get("urls", []):
            say(f"url: {url}")
        say("\n".join([*(f"  {one_line(step)}" for step in job["steps"]), job["result"]]))
    elif cancel:
        raise click.UsageError("--cancel needs a job's ID.")
    elif listed := control.call(Calls.jobs):
        _job_table(listed)
    else:
        say("No jobs yet.")


@click.command()
def usage() -> None:
    """Show the Codex tokens spent, the quota left, and the calls served free."""
    with ThreadPoolExecutor(1) as pool:
        refreshed = pool.submit(_refresh_quota)  # Codex takes a while to start, so the quota comes last
        _show_spending()
        refreshed.result()
    known = quota.last_known()
    say("")
    for window in known.current_windows:
        say(f"Quota: {window} (reported {quota.moment(known.seen_at)})")
    if not known.current_windows:
        say("Quota: Codex has reported no current window.")
    if known.obstacle:
        say(one_line(f"No job can start: {known.obstacle}."))


@click.command()
@click.option("--folder", multiple=True, metavar="DIR", help="Let commands read DIR.")
@click.option(
    "--writable", multiple=True, metavar="DIR", help="Let writing commands change DIR, with no checkpoint."
)
@click.option(
    "--secret", multiple=True, metavar="FILE", help="Show a secret file, or those in a folder or pattern."
)
@click.option(
    "--network",
    multiple=True,
    is_flag=False,
    flag_value=_EVERY_HOST,
    metavar="[HOST]",
    help="Let commands use the network, or only reach HOST.",
)
@click.option("--reset", is_flag=True, help="First take back all that was granted.")
@click.option("--project", metavar="DIR", help="The folder that ChatGPT opened. Default: this repository.")
def grant(
    folder: tuple[str, ...],
    writable: tuple[str, ...],
    secret: tuple[str, ...],
    network: tuple[str, ...],
    reset: bool,
    project: str | None,
) -> None:
    """Give this project's sandboxed commands and Codex jobs more access. Alone, show what they have."""
    here = paths.existing_folder(project or ".")
    root = here if project else find_root(here) or here
    wanted = extra_access.ExtraAccess(
        folders=[extra_access.checked_folder(root, typed) for typed in folder],
        writable=[extra_access.checked_folder(root, typed) for typed in writable],
        secrets=[extra_access.checked_secret(root, typed) for typed in secret],
        network=_EVERY_HOST in network,
        hosts=[extra_access.checked_host(typed) for typed in network if typed != _EVERY_HOST],
    )
    if reset:
        extra_access.clear(root)
    if wanted != extra_access.ExtraAccess():
        extra_access.add(root, wanted)
    control.call_if_running(Calls.settings_changed)
    lines = list(map(str, extra_access.listed(root)))
    if not lines:
        say(one_line(f"Commands in {root} see only it and its toolchains."))
        return
    say(one_line(f"Commands in {root} may also:"))
    for line in lines:
        say(f"  {one_line(line)}")
    if {"localhost", "127.0.0.1"} & set(wanted.hosts):
        say("The sandbox's localhost is its own. For this machine's servers, grant --network with no host.")


def _refresh_quota() -> None:
    with suppress(CodexError), AppServer(Path("/")) as server:
        quota.refresh(server)


def _show_spending() -> None:
    control.call(Calls.save_usage)
    days = list(by_day().items())[-_MOST_DAYS:]
    if not days:
        say("No bridge calls yet.")
        return
    table(
        ["Day", "Tokens", "Input", "Cached", "Output", "Free calls"],
        [[name, *_figures(day.tokens), f"{day.free_calls:,}"] for name, day in days],
    )
    if spenders := [job for job in control.call(Calls.jobs) if "tokens" in job["data"]]:
        say("")
        _job_table(spenders)


def _figures(tokens: Tokens) -> list[str]:
    return [f"{number:,}" for number in (tokens.total, tokens.input, tokens.cached, tokens.output)]


def _job_table(listed: list[JobSummary]) -> None:
    rows = [
        [
            job["id"],
            time.strftime("%d %b %H:%M", time.localtime(job["started"])),
            Path(job["folder"]).name,
            job["kind"],
            f"exit {code}" if (code := job.get("exitCode")) else job["state"],
            f"{Tokens(**job['data']['tokens']).total:,}" if "tokens" in job["data"] else "",
            " ".join([shortened(job["title"], 50), *job.get("urls", [])]),
        ]
        for job in listed[:_MOST_JOBS]
    ]
    table(["Job", "Started", "Project", "Kind", "State", "Tokens", "What"], rows)
    if older := len(listed[_MOST_JOBS:]):
        say(f"and {count(older, 'older job')}")
