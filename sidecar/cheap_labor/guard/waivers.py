"""Grants waivers, and ends each when its file leaves the current change."""

import time
from dataclasses import replace

from cheap_labor.base.errors import UserError
from cheap_labor.consent import waiver_store
from cheap_labor.consent.waiver_store import Waiver
from cheap_labor.git.objects import blob_at
from cheap_labor.project.baseline import Baseline
from cheap_labor.project.project import Project

# A denied edit hasn't joined the change yet, so its waiver waits this long for it.
_UNUSED_SECONDS = 86400


def waive(project: Project, file: str, partner: str, reason: str) -> None:
    """Lets `file` change without `partner`. Only a person may do this, so no model's tool calls it."""
    if not reason.strip():
        raise UserError("A waiver needs a reason. Say why the partner needs no change.")
    baseline = project.baseline()
    known = project.evidence(baseline).rules.partners(file)
    for path in (file, partner):
        if path not in known and not project.path_keys.exists(path):
            raise project.path_keys.no_such_file(path)
    waiver_store.record(
        project.root, Waiver(file, partner, reason.strip(), time.time(), _base_blob(project, baseline, file))
    )
    in_force(project, baseline)
    project.changed.emit()


def in_force(project: Project, baseline: Baseline) -> dict[str, dict[str, str]]:
    """The reason for each waiver, by file and then by partner. Waivers that have ended are dropped."""
    recorded = waiver_store.recorded(project.root)
    if not recorded:
        return {}
    recent, earlier = project.changed_among(baseline, {waiver.file for waiver in recorded})
    reasons: dict[str, dict[str, str]] = {}
    for waiver in recorded:
        is_in_change = waiver.file in recent or waiver.file in earlier
        is_over = waiver.used or time.time() - waiver.granted > _UNUSED_SECONDS
        if (is_over and not is_in_change) or waiver.base_blob != _base_blob(project, baseline, waiver.file):
            waiver_store.drop(project.root, waiver)
            continue
        if is_in_change and not waiver.used:
            waiver_store.record(project.root, replace(waiver, used=True))
        reasons.setdefault(waiver.file, {})[waiver.partner] = waiver.reason
    return reasons


def _base_blob(project: Project, baseline: Baseline, file: str) -> str | None:
    if project.git is None or baseline.base is None:
        return None
    return blob_at(project.git, baseline.base, file)
