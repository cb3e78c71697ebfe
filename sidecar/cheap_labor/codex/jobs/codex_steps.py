"""Makes each of Codex's patches and commands a step of the timeline, so that the time between is the human's.

A step opens when Codex's hook asks about the tool call, which holds Codex until the human's changes are
saved. It ends when Codex reports the item complete. The hook's `tool_use_id` is the item's id.
"""

import math
import os
import time
from dataclasses import replace

from cheap_labor.app_server import Json
from cheap_labor.base import paths, phrases
from cheap_labor.base.errors import UserError
from cheap_labor.codex.jobs.attempts import Attempts
from cheap_labor.codex.jobs.escalation import changed_paths
from cheap_labor.codex.jobs.interference import Interference
from cheap_labor.commands.recorder import Recorder
from cheap_labor.timeline import own_work
from cheap_labor.timeline.authorship import OpenStep
from cheap_labor.timeline.steps import Step

WORK_ITEMS = ("commandExecution", "fileChange")
# Codex announces a command a moment after it starts. One unannounced for this long never ran.
_ANNOUNCED_WITHIN_SECONDS = 5
# Codex gives times in whole milliseconds.
_ROUNDING_SECONDS = 0.001
# Any other code stands for a signal.
_OWN_EXIT_CODES = range(128)


class CodexSteps:
    """`start` is the step at which this run began."""

    def __init__(self, recorder: Recorder, start: Step) -> None:
        self.recorder = recorder
        self.attempts = Attempts()
        self._start = self._turn_start = start
        self._read_only = set(recorder.unsaved())
        self._by_item: dict[str, OpenStep] = {}
        # The items that Codex hasn't announced, each with the time from which it no longer will.
        self._unannounced: dict[str, float] = {}
        self._obstacle: str | None = None
        self._interference = Interference(recorder, start)
        self._results_sent_at = 0.0
        # What commands did after their tool call had returned, by item, until they end by themselves.
        self._left_running: dict[str, OpenStep] = {}
        self.masks_shown: set[str] = set()

    def quotes_a_mask(self, tool_input: str) -> bool:
        """Such a call would fail to match, or else write a mask over a secret."""
        return any(mask in tool_input for mask in list(self.masks_shown))

    def reason_to_stop(self) -> str | None:
        return self._interference.reason_to_stop() or self._obstacle

    def before_tool(self, item: str, title: str, *, is_patch: bool) -> str | None:
        """For the hook. Returns why the tool must not run, if it must not."""
        if not is_patch:
            self.attempts.note_command(item, title)
        if not self.reason_to_stop():
            try:
                self._by_item[item] = self.recorder.begin("codex", title)
                self._unannounced[item] = time.time() + (0 if is_patch else _ANNOUNCED_WITHIN_SECONDS)
                self._require_all_saved()
            except UserError as error:
                self._obstacle = f"The job was stopped. {error}"
        return self.reason_to_stop()

    def notice(self, method: str, params: Json) -> None:
        """On the thread that reads from Codex, so it only takes note."""
        self.attempts.notice(method, params)
        self._note_times(method, params)

    def _note_times(self, method: str, params: Json) -> None:
        item = params.get("item") or {}
        running = self._by_item.get(item.get("id", ""))
        if method == "thread/tokenUsage/updated":  # the model has the results of its calls
            self._results_sent_at = time.time()
            self._end_unannounced()
        elif running and method == "item/started":
            self._unannounced.pop(item["id"], None)
            running.paths = _paths_of(item)
        elif running and method == "item/completed":
            running.ended = params.get("completedAtMs", time.time() * 1000) / 1000 + _ROUNDING_SECONDS

    def take_in(self, method: str, params: Json) -> None:
        """On the job's own thread, for every event."""
        item = params.get("item") or {}
        if method == "thread/tokenUsage/updated":
            self._split_left_running()
        if item.get("type") not in WORK_ITEMS:
            return
        if method == "item/started" and item["id"] not in self._by_item:  # the hook didn't reach us
            self._by_item[item["id"]] = self.recorder.begin("codex", _title_of(item), has_started=True)
        if method == "item/completed":
            self._note_times(method, params)
            self.recorder.settle()
            self._interference.note_changes()
            if item.get("exitCode") in _OWN_EXIT_CODES:
                self._left_running.pop(item["id"], None)

    def before_question(self, item: str) -> None:
        """Nothing of the item runs while the human is asked about it."""
        if running := self._by_item.get(item):
            running.ended = time.time()
            self.recorder.settle()

    def after_approval(self, item: str, title: str, patch: Json | None) -> None:
        running = self._by_item[item] = self.recorder.begin("codex", title)
        running.is_confined, running.paths = False, _paths_of(patch or {})

    def has_running_commands(self) -> bool:
        return any(
            running.ended == math.inf and item not in self._unannounced
            for item, running in list(self._by_item.items())
        )

    def end_turn(self) -> None:
        self._unannounced = dict.fromkeys(self._unannounced, 0.0)
        self._end_unannounced()
        self._disown_background()

    def start_turn(self) -> None:
        with self.recorder.timeline.opened() as ledger:
            self._turn_start = replace(self._start, point=ledger.log.last_point())

    def changed_in_turn(self) -> list[str]:
        """Absolute paths."""
        self._disown_background()
        with self.recorder.timeline.opened() as ledger:
            changes = own_work.of_job(ledger, self.recorder.job, self._turn_start)
        return list(dict.fromkeys(change.path for change in changes))

    def _split_left_running(self) -> None:
        """Each is a long command that Codex will wait for, or a server. Only its end shows which."""
        for item, running in list(self._by_item.items()):
            is_going_on = running.ended == math.inf and item not in self._unannounced
            if is_going_on and not running.is_left_running:
                rest = self.recorder.begin("codex", running.step.title, has_started=True)
                rest.is_confined, rest.is_left_running = running.is_confined, True
                self._by_item[item] = self._left_running[item] = rest
                running.ended = min(running.ended, self._results_sent_at)

    def _disown_background(self) -> None:
        """What changed while only a background process ran is the human's."""
        with self.recorder.timeline.opened() as ledger:
            for item in list(self._left_running):
                if running := self._left_running.pop(item, None):
                    ledger.log.give_to_human(running.step, f"while {running.step.title} ran")
        self.recorder.settle()

    def _end_unannounced(self) -> None:
        """A patch that doesn't fit its file is refused without an item, and has written nothing."""
        for item, overdue in list(self._unannounced.items()):
            if overdue <= time.time() and (running := self._by_item.pop(item, None)):
                running.paths, running.ended = frozenset(), time.time()
                del self._unannounced[item]

    def _require_all_saved(self) -> None:
        """The sandbox's rules were set when the run began, so it can't protect a huge file added since."""
        with self.recorder.timeline.opened() as ledger:
            exposed = [
                self.recorder.name_of(path)
                for path in ledger.present.unsaved_in(self._start.folder)
                if not paths.is_below(path, self._read_only)
                and not any(step.job == self.recorder.job for step, _ in ledger.log.changes_to(path)[-1:])
            ]
        if exposed:
            raise UserError(
                f"{phrases.listed(exposed)} is new and too large to save, so it must be protected."
            )


def _paths_of(item: Json) -> frozenset[str] | None:
    """The files that a patch writes. None for a command."""
    if item.get("type") != "fileChange":
        return None
    named = changed_paths(item["changes"])
    in_real_folders = (
        f"{os.path.realpath(os.path.dirname(path))}/{os.path.basename(path)}" for path in named
    )
    return frozenset([*in_real_folders, *map(os.path.realpath, named)])


def _title_of(item: Json) -> str:
    return str(item.get("command") or "a patch")
