"""What a page did while it was open: its errors, its failed requests, and whether it is still loading."""

import time

from cheap_labor.browser.devtools import Json

_MOST_KEPT = 50
_STREAMS = ("EventSource", "Media")
_BLOCKED = "net::ERR_PROXY_CONNECTION_FAILED"


class PageEvents:
    def __init__(self) -> None:
        self.console: list[str] = []
        self.failed: list[str] = []
        self._under_way: dict[str, str] = {}
        self._last_request = time.monotonic()

    def has_been_idle_for(self, seconds: float) -> bool:
        return not self._under_way and time.monotonic() - self._last_request > seconds

    def note(self, method: str, params: Json) -> None:
        match method:
            case "Runtime.exceptionThrown":
                details = params["exceptionDetails"]
                _add(self.console, f"{details['text']} {_described(details.get('exception', {}))}")
            case "Runtime.consoleAPICalled" if params["type"] in ("error", "warning", "assert"):
                _add(self.console, f"{params['type']}: {' '.join(map(_described, params['args']))}")
            case "Log.entryAdded" if params["entry"]["level"] == "error":
                # A failed request is told once, below. A WebSocket's failure is told only here.
                if "networkRequestId" not in params["entry"]:
                    _add(self.console, f"error: {params['entry']['text']}")
            case "Page.javascriptDialogOpening":
                _add(self.console, f"{params['type']} dialog, accepted: {params['message']}")
            case "Page.windowOpen":
                _add(self.console, f"a new tab, which isn't shown, was opened for {params['url']}")
            case "Network.requestWillBeSent" if params.get("type") not in _STREAMS:
                self._under_way[params["requestId"]] = params["request"]["url"]
            case "Network.responseReceived" if params["response"]["status"] >= 400:
                # The browser asks for an icon by itself.
                if not (url := params["response"]["url"]).endswith("/favicon.ico"):
                    _add(self.failed, f"{params['response']['status']} {url}")
            case "Network.loadingFinished" | "Network.loadingFailed":
                self._end_request(params)

    def _end_request(self, params: Json) -> None:
        url = self._under_way.pop(params["requestId"], None)
        self._last_request = time.monotonic()
        if url and "errorText" in params and not params.get("canceled"):
            why = (
                "blocked, as it isn't this project's"
                if params["errorText"] == _BLOCKED
                else params["errorText"]
            )
            _add(self.failed, f"{url} ({why})")


def _described(value: Json) -> str:
    if value.get("className") == "Object" and "preview" in value:
        fields = (f"{each['name']}: {each.get('value')}" for each in value["preview"]["properties"])
        return "{" + ", ".join(fields) + "}"
    return str(value.get("description", value.get("value", "")))


def _add(lines: list[str], line: str) -> None:
    if len(lines) < _MOST_KEPT and line not in lines:
        lines.append(line)
