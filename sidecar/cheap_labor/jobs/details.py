"""What a job stores beside its state: its Codex thread, what it spent and what it changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Tokens:
    """`cached` is a part of `input`."""

    input: int = 0
    cached: int = 0
    output: int = 0

    @classmethod
    def reported(cls, counts: Mapping[str, int]) -> "Tokens":
        return cls(counts["inputTokens"], counts["cachedInputTokens"], counts["outputTokens"])

    @property
    def total(self) -> int:
        return self.input + self.output

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(self.input + other.input, self.cached + other.cached, self.output + other.output)

    def __sub__(self, other: "Tokens") -> "Tokens":
        return Tokens(self.input - other.input, self.cached - other.cached, self.output - other.output)

    def __str__(self) -> str:
        return f"{self.total:,} ({self.input:,} in, of which {self.cached:,} cached; {self.output:,} out)"


@dataclass
class JobDetails:
    """Each field keeps its default in the kinds of job that have no use for it."""

    # Codex's thread, once there is something to resume.
    thread: str | None = None
    # The model that the chat asked for, if it isn't the pinned one; and the model that ran.
    asked_model: str | None = None
    model: str | None = None
    tokens: Tokens | None = None
    verify: list[str] | None = None
    max_turns: int = 1
    # How the request ended that the job itself began with: approved, denied, expired and so on.
    answer: str | None = None
    # Of a command that ended by itself.
    exit_code: int | None = None
    # Where the user's browser reaches a background process, for as long as its job is active.
    urls: list[str] = field(default_factory=list)
    # The step at which the job's first run began, and that of a run which hasn't been reported yet.
    checkpoint: str | None = None
    unreported: str | None = None
    # Only in jobs that 0.2.0 stored: the folder as the job left it, and the paths that the job changed.
    outcome_tree: str | None = None
    changed: list[str] = field(default_factory=list)
    # The keys of the files that the result's diff shows whole, and each file's signature at that time.
    shown_whole: list[str] = field(default_factory=list)
    signatures: dict[str, tuple[int, ...] | None] = field(default_factory=dict)
