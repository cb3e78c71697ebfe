"""What a model is told about one file as it reads it: why it is fragile, and its partners."""

from cheap_labor.guard import messages
from cheap_labor.guard.decision import describe
from cheap_labor.project.workdir import Workdir


def file_history(workdir: Workdir, path: str) -> str:
    """The note on one file. Empty for a file that is neither fragile nor under a rule."""
    key, evidence = workdir.key(path), workdir.project.evidence()
    facts = describe(key, evidence)
    lines = []
    if facts.fragile:
        lines.append(messages.message(facts))
    if partners := evidence.rules.partners(key):
        lines.append(messages.rule_line(key, partners))
    if facts.fragile and evidence.advisor and (mined := evidence.advisor.partners(key)):
        lines.append(messages.partner_line(key, mined))
    return " ".join(lines)
