"""The account's quota, as Codex last reported it."""

import time
from contextlib import suppress
from dataclasses import dataclass, field

from cheap_labor.app_server import AppServer, CodexError, Json
from cheap_labor.base.errors import UserError
from cheap_labor.base.events import Signal
from cheap_labor.base.storage import Store

_MINUTES_A_DAY = 24 * 60
# A login is asked afresh before each job. Where nothing can be asked, a refusal must lapse by itself.
_REFUSAL_SECONDS = 600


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
    """`refusal` is why the backend turns work away, and `is_allowed` its word that it doesn't.

    Either one outranks the windows' percentages.
    """

    windows: list[Window] = field(default_factory=list)
    has_credits: bool = False
    seen_at: float = 0
    refusal: str | None = None
    refused_at: float = 0
    is_allowed: bool = False

    @property
    def current_windows(self) -> list[Window]:
        """Those that haven't reset since Codex reported them."""
        return [each for each in self.windows if each.resets_at is None or each.resets_at > time.time()]

    @property
    def exhausted_until(self) -> float | None:
        full = [
            each.resets_at for each in self.current_windows if each.used_percent >= 100 and each.resets_at
        ]
        return None if self.has_credits or self.is_allowed else max(full, default=None)

    @property
    def obstacle(self) -> str | None:
        """Why no job can start."""
        if until := self.exhausted_until:
            return f"Codex's quota is exhausted until {moment(until)}"
        if self.refusal and time.time() - self.refused_at < _REFUSAL_SECONDS:
            return f"Codex's backend turns work away ({self.refusal})"
        return None


_store = Store("quota.json", Quota)
changed = Signal()


def last_known() -> Quota:
    return _store.read()


def moment(timestamp: float) -> str:
    return time.strftime("%a %d %b %H:%M %Z", time.localtime(timestamp))


def note(limits: Json, *, whole: bool = False, is_allowed: bool | None = None) -> None:
    """Keeps a report from Codex. Unless it is `whole`, what it leaves out stays as it was."""
    reported = [limits[name] for name in ("primary", "secondary") if limits.get(name)]
    credits = limits.get("credits") or {}
    has_credits = bool(credits.get("hasCredits") or credits.get("unlimited"))
    refusal = _refusal(limits, is_allowed, has_credits)
    if not (reported or refusal or whole) or limits.get("limitId") not in (None, "codex"):
        return
    windows = [Window(w["usedPercent"], w.get("windowDurationMins"), w.get("resetsAt")) for w in reported]
    with _store.edit() as quota:
        if not whole and len(windows) == 1:
            lengths = (None, windows[0].minutes)
            windows += [each for each in quota.current_windows if each.minutes not in lengths]
        if windows:
            quota.windows = sorted(windows, key=lambda each: each.minutes or 0)
        if whole or credits:
            quota.has_credits = has_credits
        if whole or refusal:
            quota.refusal, quota.refused_at = refusal, time.time()
        quota.is_allowed, quota.seen_at = bool(is_allowed) and not refusal, time.time()
    changed.emit()


def _refusal(limits: Json, is_allowed: bool | None, has_credits: bool) -> str | None:
    if limits.get("spendControlReached"):
        return "the spending limit is reached"
    if kind := limits.get("rateLimitReachedType"):
        return str(kind).replace("_", " ")
    if is_allowed is False and not has_credits:  # it is about the plan's own usage, which credits go beyond
        return "the plan allows no more usage for now"
    return None


def refresh(server: AppServer) -> None:
    """Costs no quota. Only a ChatGPT login can answer."""
    with suppress(CodexError):
        # The details would take a second request to the provider.
        report = server.request("account/rateLimits/read", {"excludeResetCreditDetails": True}, timeout=10)
        note(report["rateLimits"], whole=True, is_allowed=report.get("ordinaryUsageAllowed"))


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
    if obstacle := last_known().obstacle:
        raise UserError(
            f"{obstacle}, so nothing was started. "
            "Try again later, or make the change with edit_pack, which is free."
        )
