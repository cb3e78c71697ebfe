"""Where the human's grants are kept. `consent/grants.py` changes them."""

from dataclasses import dataclass, field

from cheap_labor.base.storage import Store


@dataclass
class FolderGrants:
    folders: list[str] = field(default_factory=list)
    remembered: dict[str, list[str]] = field(default_factory=dict)


store = Store("grants.json", FolderGrants)
