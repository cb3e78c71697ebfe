"""The account's quota, as Codex last reported it."""

import time
from contextlib import suppress
from dataclasses import dataclass, field

from cheap_labor.app_server import AppServer, CodexError, Json
from cheap_labor.base.errors import UserError
from cheap_labor.base.events import Signal
from cheap_labor.base.storage import Store

_MINUTES_A_DAY = 24 * 60


@dataclass
class Window:
    used_percent: float
    minutes: int | None
    resets_at: float | None

    @property
    def name(self) -> str:
        if not self.minutes:
            return "current"
        if self.minutes >= _MINUTES_A_DAY:
            return f"{self.minutes / _MINUTES_A_DAY:.3g}-day"
        return f"{self.minutes / 60:.3g}-hour"

    def __str__(self) -> str:
        reset = f", resets {moment(self.resets_at)}" if self.resets_at else ""
        return f"{self.used_percent:.0f}% of the {self.name} window used{reset}"


@dataclass
class Quota:
    windows: list[Window] = field(default_factory=list)
    has_credits: bool = False
    seen_at: float = 0

    @property
    def current_windows(self) -> list[Window]:
        """Those that haven't reset since Codex reported them."""
        return [each for each in self.windows if each.resets_at is None or each.resets_at > time.time()]

    @property
    def exhausted_until(self) -> float | None:
        full = [
            each.resets_at for each in self.current_windows if each.used_percent >= 100 and each.resets_at
        ]
        return None if self.has_credits else max(full, default=None)


_store = Store("quota.json", Quota)
changed = Signal()


def last_known() -> Quota:
    return _store.read()


def moment(timestamp: float) -> str:
    return time.strftime("%a %d %b %H:%M %Z", time.localtime(timestamp))


def note(limits: Json, *, whole: bool = False) -> None:
    """Keeps a report from Codex. Unless it is `whole`, what it leaves out stays as it was."""
    reported = [limits[name] for name in ("primary", "secondary") if limits.get(name)]
    if not reported or limits.get("limitId") not in (None, "codex"):
        return
    windows = [Window(w["usedPercent"], w.get("windowDurationMins"), w.get("resetsAt")) for w in reported]
    credits = limits.get("credits") or {}
    with _store.edit() as quota:
        if not whole and len(windows) == 1:
            lengths = (None, windows[0].minutes)
            windows += [each for each in quota.current_windows if each.minutes not in lengths]
        quota.windows = sorted(windows, key=lambda each: each.minutes or 0)
        if whole or credits:
            quota.has_credits = bool(credits.get("hasCredits") or credits.get("unlimited"))
        quota.seen_at = time.time()
    changed.emit()


def refresh(server: AppServer) -> None:
    """Costs no quota. Only a ChatGPT login can answer."""
    with suppress(CodexError):
        # The details would take a second request to the provider.
        report = server.request("account/rateLimits/read", {"excludeResetCreditDetails": True}, timeout=10)
        note(report["rateLimits"], whole=True)


def require_available(server: AppServer) -> None:
    login: Json = {}
    with suppress(CodexError):  # then the job itself finds out whether the login works
        login = server.request("account/read", {}, timeout=10)
    account = login.get("account") or {}
    if login.get("requiresOpenaiAuth") and not account:
        raise UserError("Codex isn't logged in. Ask the user to run `codex login`, then try again.")
    if account.get("type", "chatgpt") != "chatgpt":
        return
    refresh(server)
    if until := last_known().exhausted_until:
        raise UserError(
            f"Codex's quota is exhausted until {moment(until)}, so nothing was started. "
            "Try again then, or make the change with edit_pack, which is free."
        )
