"""A one-off check, as in CI or a git hook: it waits for history and needs no sidecar."""

from collections.abc import Sequence
from dataclasses import replace

from cheap_labor.base.git import inherited_variables
from cheap_labor.evidence import artifact
from cheap_labor.guard.decision import Decision, Evidence, decide
from cheap_labor.project import judging
from cheap_labor.project.baseline import find_baseline
from cheap_labor.project.change import Change, staged_files
from cheap_labor.project.project import Project


def check(
    project: Project,
    *,
    keys: Sequence[str] | None = None,
    staged: bool = False,
    base: str | None = None,
    strict: bool = False,
    waived: Sequence[tuple[str, str]] = (),
) -> Decision:
    """Judges the current change; or `keys`, which are then the whole change; or what is staged."""
    baseline = find_baseline(project.require_git(), base) if base else project.baseline()
    evidence = (project.evidence_before if keys is None else project.evidence)(baseline, wait=True)
    if base:
        evidence = _with_rules_at(project, evidence, baseline.base)
    if keys is None:
        git = project.require_git()
        change = project.change(baseline)
        # For `git commit -a`, git hands its hook an index of its own.
        index = {name: value for name, value in inherited_variables().items() if name == "GIT_INDEX_FILE"}
        keys = staged_files(git, baseline, index) if staged else list(change.files)
    else:
        change = Change(baseline)
    coverage = judging.coverage_of(project, change, evidence, keys)
    excused = {file: set(partners) for file, partners in coverage.waived.items()}
    for file, partner in waived:
        excused.setdefault(file, set()).add(partner)
    return decide(keys, evidence, replace(coverage, waived=excused), finished=True, strict=strict)


def _with_rules_at(project: Project, evidence: Evidence, commit: str | None) -> Evidence:
    """A change can't escape a rule by deleting it."""
    for name in artifact.LOCATIONS:
        if (content := project.content_at(commit, name)) is not None:
            try:
                then = artifact.parse(content, f"{name} at the base", project.root)
            except artifact.UnreadableArtifact as error:
                return replace(evidence, notes=(*evidence.notes, str(error)))
            unavailable = evidence.unavailable if project.artifact_file().error else None
            return replace(evidence, rules=then.rules.joined(evidence.rules), unavailable=unavailable)
    return evidence
