from dataclasses import dataclass, field

import pytest

from cheap_labor.evidence.rules import FragileRule, Rules
from cheap_labor.guard.decision import Coverage, decide
from cheap_labor.history.advice import Fragility, Observation, Suggestion
from cheap_labor.project.evidence import Evidence

PROOF = (Observation("reverted"),)


@dataclass
class History:
    alarm: str = "none"
    fragile: dict = field(default_factory=dict)

    def suggest(self, changed, covered=()):
        return [Suggestion("b", 0.9, "together in 9 of 10 commits", "a", self.alarm)]


def action(rule=None, paired=False, history=None, coverage=None, **options):
    rules = Rules({"a": rule} if rule else {}, groups={"a": [["a", "b"]]} if paired else {})
    return decide(
        ["a"], Evidence(rules, history), coverage or Coverage({"a"}), **{"finished": True, **options}
    ).action


@pytest.mark.parametrize(
    ("situation", "expected"),
    [
        ({"rule": FragileRule("a", evidence=PROOF), "paired": True}, "deny"),
        (
            {"rule": FragileRule("a", evidence=PROOF), "paired": True, "coverage": Coverage({"a", "b"})},
            "warn",
        ),
        (
            {"rule": FragileRule("a", evidence=PROOF), "paired": True, "coverage": Coverage({"a"}, {"b"})},
            "warn",
        ),
        ({"rule": FragileRule("a", evidence=PROOF)}, "warn"),
        ({"rule": FragileRule("a", evidence=PROOF), "history": History("strict")}, "warn"),
        ({"rule": FragileRule("a"), "paired": True}, "warn"),
        ({"paired": True}, "warn"),
        ({"paired": True, "history": History(fragile={"a": Fragility("fixed often", 1, PROOF)})}, "warn"),
        ({"history": History("warn"), "strict": True}, "warn"),
        ({"history": History("strict")}, "warn"),
        ({"history": History("strict"), "strict": True}, "deny"),
        ({"history": History("strict"), "strict": True, "paired": True}, "deny"),
        ({"history": History("strict"), "strict": True, "finished": False}, "none"),
        (
            {"history": History("strict"), "strict": True, "coverage": Coverage({"a"}, waived={"a": ["b"]})},
            "none",
        ),
        ({"rule": FragileRule("a")}, "annotate"),
        ({"history": History(fragile={"a": Fragility("fixed often", 1, PROOF)})}, "annotate"),
        ({"history": History()}, "none"),
        ({}, "none"),
    ],
)
def test_each_situation_has_its_action(situation, expected):
    assert action(**situation) == expected
