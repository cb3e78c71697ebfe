"""Ending ChatGPT's access to a folder."""

from dataclasses import dataclass
from pathlib import Path

from cheap_labor.consent import grants, tokens
from cheap_labor.jobs.runner import Jobs
from cheap_labor.sandbox import extra_access


@dataclass(frozen=True)
class Revoked:
    grants: int
    sessions: int
    still_allowed_by: Path | None


def revoke(folder: Path, jobs: Jobs | None) -> Revoked:
    """At and below `folder`. There are no `jobs` to end where no sidecar runs."""
    withdrawn = grants.revoke(folder)
    sessions = tokens.revoke(folder)
    extra_access.clear(folder)
    if jobs:
        for job in jobs.listed(folder):
            jobs.cancel(job)
    return Revoked(len(withdrawn), sessions, grants.covering(folder))
