"""The human's changes to workspace.json. Whoever shows the project is told of each."""

from collections.abc import Sequence

from cheap_labor.evidence import manual_edits, write_generated
from cheap_labor.evidence.write_generated import GenerateResult
from cheap_labor.guard import citations
from cheap_labor.history.advice import Observation
from cheap_labor.project.project import Project


def mark_fragile(project: Project, key: str, reason: str, evidence: Sequence[Observation]) -> None:
    manual_edits.mark_fragile(project.root, project.artifact_file().name, key, reason, evidence)
    project.changed.emit()


def keep_pair(project: Project, key: str, partner: str) -> None:
    """Makes the pair a team rule, with the commits that changed both as its evidence."""
    evidence = citations.joint_commits(project.require_git(), key, partner)
    manual_edits.keep_pair(project.root, project.artifact_file().name, key, partner, evidence)
    project.changed.emit()


def regenerate(project: Project) -> GenerateResult:
    result = write_generated.generate(project.require_git(), write=True, in_use=project.artifact_file().name)
    project.changed.emit()
    return result
