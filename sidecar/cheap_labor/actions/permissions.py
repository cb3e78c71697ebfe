"""All that the human has allowed for good, each with the way to withdraw it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from cheap_labor.actions.revoke import revoke
from cheap_labor.base import files
from cheap_labor.consent import grants, remembered
from cheap_labor.sandbox import extra_access
from cheap_labor.state import SidecarState

Kind = Literal["folder", "answer", "sandbox"]


@dataclass(frozen=True)
class Permission:
    kind: Kind
    folder: Path
    what: str
    withdraw: Callable[[], object]

    @property
    def id(self) -> str:
        return files.digest_of(repr((self.kind, self.folder, self.what)).encode())[:12]


def listed(sidecar: SidecarState) -> list[Permission]:
    """Of every project."""
    folders = [
        Permission("folder", folder, f"ChatGPT may work in {folder}", partial(revoke, folder, sidecar.jobs))
        for folder in grants.allowed_folders()
    ]
    answers = [
        Permission("answer", each.project, f"Always run {each.rule}", partial(sidecar.gate.forget, each.id))
        for each in remembered.listed()
    ]
    granted = [
        Permission("sandbox", root, f"Commands may {grant}", partial(extra_access.withdraw, root, grant))
        for root in extra_access.projects()
        for grant in extra_access.listed(root)
    ]
    return [*folders, *answers, *granted]
