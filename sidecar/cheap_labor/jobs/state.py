"""The states of a job, and where each comes from.

waiting     the job has asked the human something (`Job.ask`)
running     otherwise, until its work returns
done        its work says so, in a `JobOutcome`. For Codex, codex/jobs/final_state.py decides
incomplete  likewise: it stopped short, and can be continued
failed      likewise, or its work raised (`Jobs._run`)
cancelled   it was cancelled, or its approval was refused (`Jobs._run`)
lost        the sidecar stopped under it (`Jobs.recover`)
"""

from dataclasses import dataclass
from typing import Literal

JobState = Literal["waiting", "running", "done", "incomplete", "failed", "cancelled", "lost"]


@dataclass(frozen=True)
class JobOutcome:
    state: JobState
    text: str
