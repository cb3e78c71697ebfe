"""What is offered inside a file: one lens at the top of a fragile one, and quick fixes."""

from lsprotocol import types

from cheap_labor.base.wording import count, shortened
from cheap_labor.lsp.diagnostics import SOURCE, whole_line
from cheap_labor.lsp.snapshot import Snapshot
from cheap_labor.lsp.views.rows import inert, joined

_MOST_PARTNERS = 5


def lenses(snapshot: Snapshot, path: str) -> list[types.CodeLens]:
    assessment = snapshot.describe(path)
    if not assessment.fragile:
        return []
    partners = snapshot.evidence.rules.partners(path)
    title = joined(
        f"Fragile [{assessment.tier}]",
        shortened(assessment.reason or "", 80),
        count(len(partners), "partner") if partners else None,
    )
    return [types.CodeLens(whole_line(0), _command(title, "explain", snapshot.folder.target(path=path)))]


def code_actions(snapshot: Snapshot, path: str, params: types.CodeActionParams) -> list[types.CodeAction]:
    """Unasked, only on the first line, where the diagnostic is: no light bulb follows the cursor around."""
    if params.range.start.line and params.context.trigger_kind == types.CodeActionTriggerKind.Automatic:
        return []
    folder, target = snapshot.folder, snapshot.folder.target(path=path)
    ours = [each for each in params.context.diagnostics if each.source == SOURCE] or None
    fixes = []
    if assessment := next((each for each in snapshot.decision.findings if each.path == path), None):
        missing = {
            each: folder.target(path=path, partner=each) for each in assessment.all_missing[:_MOST_PARTNERS]
        }
        fixes += [_command(f"Open {partner}", "open", pair) for partner, pair in missing.items()]
        fixes += [_command(f"Waive {partner}…", "waive", pair) for partner, pair in missing.items()]
        fixes += [
            _command(f"Keep {each.path} as a team rule", "keepPair", missing[each.path])
            for each in assessment.mined
            if each.path in missing
        ]
        if any(each.command for each in assessment.evidence):
            fixes.append(_command("Verify the evidence", "verify", target))
    actions = [types.CodeAction(fix.title, types.CodeActionKind.QuickFix, ours, command=fix) for fix in fixes]
    if not snapshot.evidence.rules.fragility(path):
        mark = _command("Mark this file as fragile…", "markFragile", target)
        actions.append(types.CodeAction(mark.title, types.CodeActionKind.Source, command=mark))
    wanted = params.context.only
    return [action for action in actions if not wanted or action.kind in wanted]


def _command(title: str, name: str, target: object) -> types.Command:
    return types.Command(title=inert(title), command=f"cheapLabor.{name}", arguments=[target])
