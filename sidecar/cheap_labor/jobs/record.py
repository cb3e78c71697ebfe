"""A job as it is stored, so that it outlives the sidecar."""

import time
from dataclasses import dataclass, field
from pathlib import Path

from cheap_labor.base import storage
from cheap_labor.jobs.details import JobDetails
from cheap_labor.jobs.state import JobState


@dataclass
class JobRecord:
    id: str
    folder: str
    kind: str
    title: str
    state: JobState = "running"
    started: float = field(default_factory=time.time)
    ended: float | None = None
    steps: list[str] = field(default_factory=list)
    step_count: int = 0
    result: str = ""
    data: JobDetails = field(default_factory=JobDetails)

    @property
    def is_active(self) -> bool:
        return self.state in ("waiting", "running")


def record_path(job_id: str) -> Path:
    return storage.state_path("jobs", f"{job_id}.json")
