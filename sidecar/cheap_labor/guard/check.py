"""`check`, as in CI or a git hook. It waits for history, and runs the same with a sidecar or without."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from pathlib import Path

from cheap_labor.base import settings
from cheap_labor.base.phrases import listed
from cheap_labor.evidence import artifact
from cheap_labor.guard import coverage as coverages
from cheap_labor.guard import formats, judge, listed_paths, stale_rules
from cheap_labor.guard.decision import Decision
from cheap_labor.project.baseline import find_baseline
from cheap_labor.project.change import Change, staged_files
from cheap_labor.project.evidence import Evidence
from cheap_labor.project.project import Project


@dataclass(frozen=True)
class Options:
    """The options of `check`, with paths as they were typed."""

    paths: Sequence[str] | None = None
    paths_from_root: bool = False
    staged: bool = False
    index_file: str | None = None
    base: str | None = None
    verify: bool = False
    strict: bool = False
    waived: Sequence[Sequence[str]] = ()
    output: str = "text"


_DEFAULTS = Options()


def check(project: Project, cwd: Path, options: Options) -> tuple[list[tuple[str, str]], bool]:
    """What to print, and whether the change is denied."""
    keys = None
    if options.paths is not None:
        keys = listed_paths.keys_of(project, options.paths, cwd, root_first=options.paths_from_root)
    waived = [project.path_keys.typed_keys(pair, cwd) for pair in options.waived]
    strict = options.strict or settings.current().strict
    decision = decide_on(project, keys, replace(options, waived=waived, strict=strict))
    if not options.paths_from_root and (unknown := list(filterfalse(project.path_keys.exists, keys or ()))):
        note = f"Neither on disk nor tracked, so taken as new or deleted: {listed(unknown)}."
        decision = replace(decision, notes=(*decision.notes, note))
    if options.verify:
        decision = judge.verified(project, decision)
    return formats.printed(decision, options.output), decision.action == "deny"


def decide_on(project: Project, keys: Sequence[str] | None, options: Options = _DEFAULTS) -> Decision:
    """`keys` are the whole change. Without them, the current change is judged, or what is staged."""
    baseline = find_baseline(project.require_git(), options.base) if options.base else project.baseline()
    is_whole = keys is None
    if keys is None:
        git = project.require_git()
        if project.history:
            project.history.follow(baseline.head)  # it is read while git looks at the files
        change = project.change(baseline)
        keys = staged_files(git, baseline, options.index_file) if options.staged else list(change.files)
        evidence = project.evidence_before(baseline, wait=True)
    else:
        evidence = project.evidence(baseline, wait=True)
        change = Change(replace(baseline, own_commits=(), pending=frozenset()))
    stale = stale_rules.everywhere(project, evidence.rules) if is_whole else set()
    if options.base:
        evidence = _with_rules_at(project, evidence, baseline.base)
    coverage = coverages.of_change(project, change, evidence.rules, keys)
    if options.staged:
        coverage = coverages.of_commit(coverage, change, keys)
    excused = {file: set(partners) for file, partners in coverage.waived.items()}
    for file, partner in options.waived:
        excused.setdefault(file, set()).add(partner)
    coverage = replace(coverage, waived=excused)
    decision = judge.judge_finished(project, change, keys, evidence, coverage, strict=options.strict)
    if is_whole and baseline.chosen and not options.base:
        note = f"Measured from {baseline.label}. `cheap-labor base --reset` goes back to the default."
        decision = replace(decision, notes=(*decision.notes, note))
    return judge.with_stale_rules(decision, stale)


def _with_rules_at(project: Project, evidence: Evidence, commit: str | None) -> Evidence:
    """Adds the rules that held at `commit`, so that a change can't escape a rule by deleting it."""
    for name in artifact.LOCATIONS:
        if (content := project.content_at(commit, name)) is not None:
            try:
                then = artifact.parse(content, f"{name} at the base", project.root)
            except artifact.ForeignArtifact:
                break
            except artifact.UnreadableArtifact as error:
                return replace(evidence, notes=(*evidence.notes, str(error)))
            unavailable = evidence.unavailable if project.artifact_file().error else None
            return replace(evidence, rules=then.rules.joined(evidence.rules), unavailable=unavailable)
    return evidence
