"""What history can say about a change. The rest of the product knows history only in these terms."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

Alarm = Literal["none", "warn", "strict"]

FEWEST_COMMITS = 10
MOST_SUGGESTIONS = 10
MOST_PARTNERS = 5
LIKELIEST = 3  # so many partners are named to someone who asks, however weak they are
MOST_FLAGGED = 40


@dataclass(frozen=True, slots=True)
class Observation:
    """A claim that a person can check. `command` printed `output` when the claim was made."""

    claim: str
    command: str | None = None
    output: str | None = None


@dataclass(frozen=True, slots=True)
class Partner:
    """A file that changed in `together` of the `changes` commits that changed another."""

    path: str
    together: int
    changes: int
    commits: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A file that a change probably lacks. `source` is the changed file that points to it most.

    `partner` has the counts and the commits that `because` cites, if the two ever changed together.
    It `is_unbroken` if it was in every one of the source's latest commits.
    """

    path: str
    probability: float
    because: str
    source: str
    alarm: Alarm = "none"
    partner: Partner | None = None
    is_unbroken: bool = False


@dataclass(frozen=True, slots=True)
class Fragility:
    """Why history flags a file. `score` runs from 0 to 1."""

    reason: str
    score: float
    evidence: tuple[Observation, ...]


class Advisor(Protocol):
    # Whether its probabilities are those of our model, which the diff's model builds on.
    is_fitted: bool

    @property
    def fragile(self) -> Mapping[str, Fragility]:
        """The few files that history flags."""

    def partners(self, path: str) -> Sequence[Partner]:
        """The files worth mentioning to someone who edits `path`, strongest first. Often none."""

    def likeliest_partners(self, path: str) -> Sequence[Partner]:
        """`partners`, filled up with weaker ones for someone who asks about `path`."""

    def suggest(self, changed: Sequence[str], covered: Collection[str] = ()) -> Sequence[Suggestion]:
        """Up to 10 files likeliest to be missing, best first, from neither `changed` nor `covered`."""
