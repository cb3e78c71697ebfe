"""What a model is told about one file as it reads it: why it is fragile, and its partners."""

from cheap_labor.guard import messages
from cheap_labor.guard.decision import describe
from cheap_labor.project.workdir import Workdir


def file_history(workdir: Workdir, path: str) -> str:
    """Empty for a file that is neither fragile nor under a rule."""
    key, evidence = workdir.key(path), workdir.project.evidence()
    facts = describe(key, evidence)
    mined = evidence.advisor.partners(key) if evidence.advisor and facts.fragile else ()
    lines = [
        messages.message(facts) if facts.fragile else "",
        messages.rule_line(key, evidence.rules.partners(key)),
    ]
    return " ".join(filter(None, [*lines, messages.partner_line(key, mined) if mined else ""]))
