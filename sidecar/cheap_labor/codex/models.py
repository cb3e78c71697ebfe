"""Which model a job runs on. Codex accepts any name without a word, so we check its list."""

import time
from dataclasses import dataclass, field

from cheap_labor.app_server import AppServer, Json
from cheap_labor.base import phrases, settings
from cheap_labor.base.errors import UserError
from cheap_labor.base.storage import Store


@dataclass
class _Successors:
    """Kept because a retired model leaves the list, and takes the name of its successor with it."""

    of: dict[str, str] = field(default_factory=dict)


_store = Store("model-successors.json", _Successors)


@dataclass(frozen=True)
class ModelChoice:
    model: str
    effort: str
    note: str | None = None
    successor: str | None = None


def choose(server: AppServer, asked: str | None = None) -> ModelChoice:
    """The model that was `asked` for, or else the pinned one or its successor."""
    if not all(map(settings.is_readable, ("model", "effort", "token_budget", "job_minutes"))):
        raise UserError(f"No job starts until its settings can be read. {' '.join(settings.problems())}")
    listed = _listed(server)
    successors = _successors(listed)
    usable = {name: model for name, model in listed.items() if not _is_retired(model)}
    offered = phrases.listed([name for name, model in usable.items() if not model["hidden"]], 20)
    pinned, note = settings.current().model, None
    name = asked or pinned
    if asked and asked not in usable:
        raise UserError(f"Codex has no model {asked}. Leave `model` out, or name one of: {offered}.")
    if name not in usable:
        name = successors.get(pinned, "")
        if name not in usable or usable[name]["isDefault"]:
            raise UserError(
                f"Codex no longer offers {pinned}, and nothing was started. The setting `model`, in "
                f"{settings.path()}, must be one of: {offered}."
            )
        note = f"{pinned} has been retired, so this ran on its listed successor, {name}."
    effort = settings.current().effort
    efforts = [each["reasoningEffort"] for each in usable[name]["supportedReasoningEfforts"]]
    if efforts and effort not in efforts:
        raise UserError(
            f"{name} has no effort `{effort}`. The setting `effort`, in {settings.path()}, "
            f"must be one of: {', '.join(efforts)}."
        )
    return ModelChoice(name, effort, note, successors.get(name))


def _listed(server: AppServer) -> dict[str, Json]:
    models: dict[str, Json] = {}
    cursor = None
    while True:
        page = server.request("model/list", {"includeHidden": True, "cursor": cursor})
        models |= {model["model"]: model for model in page["data"]}
        if not (cursor := page.get("nextCursor")):
            return models


def _successors(listed: dict[str, Json]) -> dict[str, str]:
    named = {name: model["upgrade"] for name, model in listed.items() if model.get("upgrade")}
    if not named.items() <= _store.read().of.items():
        with _store.edit() as stored:
            stored.of |= named
    return _store.read().of


def _is_retired(model: Json) -> bool:
    retirement = (model.get("upgradeInfo") or {}).get("retirementAt")
    return retirement is not None and retirement <= time.time()
