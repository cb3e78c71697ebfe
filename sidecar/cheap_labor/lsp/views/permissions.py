"""Permissions: the allowed folders, remembered answers and sandbox grants."""

from collections.abc import Sequence
from typing import Any

from cheap_labor.actions import permissions
from cheap_labor.actions.permissions import Kind, Permission
from cheap_labor.base import settings
from cheap_labor.lsp.folders import Folder
from cheap_labor.lsp.views.rows import Row, row, tree_view, wrapped
from cheap_labor.state import SidecarState

# The access of a remembered command comes last, and mustn't be cut off.
_MOST_ROWS = 40

ICONS: dict[Kind, str] = {"folder": "folder-opened", "answer": "check-all", "sandbox": "shield"}


def draw(sidecar: SidecarState, folders: Sequence[Folder]) -> dict[str, Any]:
    """By folder. Those that concern this window come first, and unfolded."""
    listed = permissions.listed(sidecar)
    rows = []
    for place in sorted({each.folder for each in listed}):
        children = [line for each in listed if each.folder == place for line in _rows(each)]
        is_here = any(each.root.is_relative_to(place) or place.is_relative_to(each.root) for each in folders)
        about = place.name, str(place.parent)
        rows.append(row(*about, key=str(place), icon="repo", children=children, expanded=is_here))
    rows.sort(key=lambda each: "expanded" not in each)
    return tree_view(rows, description=f"mode: {settings.current().mode}")


def _rows(permission: Permission) -> list[Row]:
    return wrapped(
        "ChatGPT may work here" if permission.kind == "folder" else permission.what,
        ICONS[permission.kind],
        depth=2,
        most=_MOST_ROWS,
        tooltip=permission.what,
        target={"id": permission.id},
        actions=["withdrawPermission"],
    )
