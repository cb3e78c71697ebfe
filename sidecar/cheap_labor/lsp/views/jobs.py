"""In Work in Progress: jobs, background processes, and ChatGPT's calls."""

from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count, plain
from cheap_labor.call_log import CallRecord
from cheap_labor.commands import background
from cheap_labor.jobs.record import JobRecord
from cheap_labor.jobs.runner import Jobs
from cheap_labor.lsp.folders import Folder
from cheap_labor.lsp.views import outcomes
from cheap_labor.lsp.views.outcomes import Mark
from cheap_labor.lsp.views.rows import ERROR, MUTED, Row, clock, joined, room_at, row, wrapped

_MOST_STEPS = 5
_CODEX_KINDS = ("implement", "explore")


def is_codex(record: JobRecord) -> bool:
    return record.kind in _CODEX_KINDS


def is_process(record: JobRecord) -> bool:
    return record.kind == background.KIND


def title_of(record: JobRecord) -> str:
    return plain(record.title) if is_codex(record) else record.title


def address_of(record: JobRecord) -> str | None:
    return record.data.urls[0].partition("://")[2].rstrip("/") if record.data.urls else None


def active(folder: Folder, record: JobRecord) -> Row:
    if is_process(record):
        return _process(folder, record)
    mark, title, leads = outcomes.mark_of(record), title_of(record), _leads(folder, record)
    children = wrapped(title, "blank", depth=2, key="title", **leads) if len(title) > room_at(1) else []
    facts = joined(f"{mark.word} since {clock(record.started)}", _spent(record))
    tooltip = f"Tokens: {record.data.tokens}" if record.data.tokens else ""
    children.append(row(facts, key="facts", icon="dashboard", tooltip=tooltip, **leads))
    first_shown = record.step_count - len(record.steps[-_MOST_STEPS:])
    for number, step in enumerate(record.steps[-_MOST_STEPS:], first_shown):
        children.append(row(plain(step), key=str(number), tooltip=step, icon="circle-small", **leads))
    return row(
        title,
        key=record.id,
        icon=mark.icon,
        color=mark.color,
        actions=["openJobChange", "cancelJob"] if record.data.checkpoint else ["cancelJob"],
        children=children,
        expanded=True,
        **leads,
    )


def finished(folder: Folder, record: JobRecord) -> Row:
    mark, title = outcomes.mark_of(record), title_of(record)
    cause = outcomes.cause_of(record) if outcomes.has_failed(record) else None
    return row(
        _headline(record.ended or record.started, mark, title),
        key=record.id,
        tooltip="\n".join(filter(None, [title, joined(mark.word, _spent(record)), cause])),
        icon=mark.icon,
        color=mark.color,
        actions=record.data.checkpoint and ["openJobChange"],
        **_leads(folder, record),
    )


def call(jobs: Jobs, record: CallRecord) -> Row:
    mark = _mark_of_call(jobs, record)
    refusal = outcomes.for_a_person(record.outcome) if record.outcome not in (None, "ok") else None
    return row(
        _headline(record.received, mark, record.tool),
        refusal or record.subject,
        key=str(record.received),
        tooltip="\n".join(filter(None, [f"{record.tool} {record.subject}", refusal])),
        icon=mark.icon,
        color=mark.color,
    )


def _mark_of_call(jobs: Jobs, record: CallRecord) -> Mark:
    """A call that only started a job, or asked the human, stands as that job does."""
    if record.job:
        try:
            return outcomes.mark_of(jobs.find(record.job).record)
        except UserError:  # the job is too old to be kept
            return Mark("", "circle-small", MUTED)
    if record.exit_code:
        return outcomes.of_exit_code(record.exit_code)
    if record.outcome is None:
        return Mark("", "loading~spin", MUTED)
    return Mark("", "check", MUTED) if record.outcome == "ok" else Mark("Refused", "error", ERROR)


def _process(folder: Folder, record: JobRecord) -> Row:
    address = address_of(record)
    return row(
        address or record.title,
        record.title if address else "no address",
        key=record.id,
        tooltip="\n".join(
            [record.title, *record.data.urls, f"In the background since {clock(record.started)}"]
        ),
        icon="server-process",
        actions=["openUrl", "stopProcess"] if address else ["stopProcess"],
        **_leads(folder, record),
    )


def _headline(moment: float, mark: Mark, title: str) -> str:
    """The time and the outcome come first, since a narrow view cuts off the end."""
    outcome = "" if mark.word in ("", "Done") else f"{mark.word}: "
    return f"{clock(moment)} {outcome}{title}"


def _spent(record: JobRecord) -> str | None:
    tokens = record.data.tokens
    return count(tokens.total, "token") if tokens and tokens.total else None


def _leads(folder: Folder, record: JobRecord) -> Row:
    return {"target": folder.target(id=record.id), "click": "showJob"}
