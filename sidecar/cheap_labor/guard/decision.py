"""Why a file is flagged, and whether that is a note, a warning or a denial.

A file is flagged if it is fragile, by a team rule (`evidence.rules`) or by its past fixes
(`history.fragility`), or if a change lacks one of its partners. Nothing here touches a file or git.
"""

from collections.abc import Collection, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, field, replace
from typing import Literal

from cheap_labor.evidence.rules import Rules
from cheap_labor.evidence.verify import Verification
from cheap_labor.history.advice import Observation, Suggestion
from cheap_labor.project.evidence import Evidence

Action = Literal["none", "annotate", "warn", "deny"]
Tier = Literal["ASSERTED", "OBSERVED", "VERIFIED"]

SEVERITY: dict[Action, int] = {"none": 0, "annotate": 1, "warn": 2, "deny": 3}


@dataclass(frozen=True)
class Coverage:
    """Which partners count as changed, which no longer exist, and which are waived for which file.

    `earlier` files changed only in the old commits of a long branch. They cover each other, but
    not today's work.
    """

    changed: AbstractSet[str]
    gone: AbstractSet[str] = frozenset()
    earlier: AbstractSet[str] = frozenset()
    waived: Mapping[str, Collection[str]] = field(default_factory=dict)


@dataclass(slots=True)
class Assessment:
    """The decision on one file. The partner lists hold the team's rules; `mined` holds history's alarms."""

    path: str
    action: Action = "none"
    fragile: Literal["manual", "mined"] | None = None
    reason: str | None = None
    score: float | None = None
    evidence: tuple[Observation, ...] = ()
    verifications: tuple[Verification, ...] = ()
    partners: Sequence[str] = ()
    missing: Sequence[str] = ()
    stale: Sequence[str] = ()
    waived: Sequence[str] = ()
    mined: Sequence[Suggestion] = ()

    @property
    def tier(self) -> Tier | None:
        if not self.fragile:
            return None
        if any(verification.reproduced for verification in self.verifications):
            return "VERIFIED"
        return "OBSERVED" if self.evidence else "ASSERTED"

    @property
    def covered(self) -> list[str]:
        others = {*self.missing, *self.waived}
        return [partner for partner in self.partners if partner not in others]

    @property
    def all_missing(self) -> list[str]:
        return [*self.missing, *(suggestion.path for suggestion in self.mined)]


@dataclass(frozen=True)
class Decision:
    """The guard's answer on some files. The last three fields are those of its `Evidence`."""

    assessments: list[Assessment]
    suggestions: Sequence[Suggestion] = ()
    unavailable: str | None = None
    notes: tuple[str, ...] = ()
    is_mining: bool = False
    history_note: str | None = None

    @property
    def has_only_history_note(self) -> bool:
        """Whether all there is to say is why history gives no advice."""
        return not self.unavailable and not self.findings and self.notes == (self.history_note,)

    @property
    def action(self) -> Action:
        return max((each.action for each in self.assessments), key=SEVERITY.__getitem__, default="none")

    @property
    def findings(self) -> list[Assessment]:
        """The assessments with something to say, gravest first."""
        notable = (each for each in self.assessments if each.action != "none" or each.stale or each.waived)
        return sorted(notable, key=lambda each: -SEVERITY[each.action])


def decide(
    paths: Sequence[str], evidence: Evidence, coverage: Coverage, *, finished: bool, strict: bool = False
) -> Decision:
    """Judges `paths`. History alarms only on `finished` work: a half-made change always lacks files."""
    if (rules := evidence.rules).areas:
        changed, earlier = coverage.changed, coverage.earlier
        coverage = replace(
            coverage,
            changed=changed | rules.areas_holding(changed),
            earlier=earlier | rules.areas_holding(earlier),
        )
    assessments = {path: _by_rules(describe(path, evidence), evidence.rules, coverage) for path in paths}
    suggestions: Sequence[Suggestion] = ()
    if finished and paths and evidence.advisor:
        suggestions = evidence.advisor.suggest(list(assessments), coverage.changed)
    for suggestion in suggestions:
        source = assessments.get(suggestion.source)
        if source and suggestion.alarm != "none":
            _by_history(source, suggestion, coverage, strict)
    return Decision(
        list(assessments.values()),
        suggestions,
        evidence.unavailable,
        evidence.notes,
        evidence.is_mining,
        evidence.history_note,
    )


def describe(path: str, evidence: Evidence) -> Assessment:
    """What is recorded about one file's fragility, apart from any change."""
    if rule := evidence.rules.fragility(path):
        action: Action = "warn" if rule.evidence else "annotate"
        return Assessment(path, action, "manual", rule.reason, rule.score, rule.evidence)
    if evidence.advisor and (mined := evidence.advisor.fragile.get(path)):
        return Assessment(path, "annotate", "mined", mined.reason, mined.score, mined.evidence)
    return Assessment(path)


def fragile_files(evidence: Evidence) -> list[Assessment]:
    """The team's rules, then history's files; each group by score."""
    ranked = [describe(path, evidence) for path in evidence.rules.fragile]
    mined = evidence.advisor.fragile if evidence.advisor else {}
    ranked += [describe(path, evidence) for path in mined if path not in evidence.rules.fragile]
    return sorted(ranked, key=lambda each: (each.fragile == "mined", -(each.score or 0)))


def _by_rules(assessment: Assessment, rules: Rules, coverage: Coverage) -> Assessment:
    """Adds the file's partners by the team's rules. A missing one warns, or denies if there is evidence."""
    partners = rules.partners(assessment.path)
    if not partners:
        return assessment
    if not coverage.gone.isdisjoint(partners):
        assessment.stale = [partner for partner in partners if partner in coverage.gone]
        partners = tuple(partner for partner in partners if partner not in coverage.gone)
    missing = [partner for partner in partners if partner not in coverage.changed]
    if assessment.path in coverage.earlier:
        missing = [partner for partner in missing if partner not in coverage.earlier]
    if waived := coverage.waived.get(assessment.path):
        assessment.waived = [partner for partner in missing if partner in waived]
        missing = [partner for partner in missing if partner not in waived]
    assessment.partners, assessment.missing = partners, missing
    if missing:
        assessment.action = "deny" if assessment.fragile == "manual" and assessment.evidence else "warn"
    return assessment


def _by_history(assessment: Assessment, suggestion: Suggestion, coverage: Coverage, strict: bool) -> None:
    """Adds a file that history says is missing. It warns, or denies if it is near certain in strict mode."""
    if suggestion.path in coverage.waived.get(assessment.path, ()):
        assessment.waived = list(dict.fromkeys([*assessment.waived, suggestion.path]))
    elif not (assessment.path in coverage.earlier and suggestion.path in coverage.earlier):
        if suggestion.path not in assessment.missing:
            assessment.mined = [*assessment.mined, suggestion]
        action: Action = "deny" if strict and suggestion.alarm == "strict" else "warn"
        assessment.action = max(assessment.action, action, key=SEVERITY.__getitem__)
