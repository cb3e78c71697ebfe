"""What is wrong with one entry of workspace.json. The other entries still apply."""

from dataclasses import dataclass

Location = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Problem:
    location: Location
    message: str

    def __str__(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.location)
        return f"{''.join(steps).removeprefix('.')}: {self.message}"
