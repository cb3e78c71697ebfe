"""An editor in miniature, which speaks LSP to the real `cheap-labor lsp`."""

import itertools
import json
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

PATIENCE = 60
CAPABILITIES = {
    "textDocument": {
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}},
        "publishDiagnostics": {"relatedInformation": True},
    },
    "window": {"workDoneProgress": True, "showDocument": {"support": True}},
    "workspace": {"workspaceFolders": True, "codeLens": {"refreshSupport": True}},
}
# Requests that a person answers. The others are acknowledged at once.
QUESTIONS = (
    "window/showMessageRequest",
    "cheapLabor/input",
    "cheapLabor/pick",
    "cheapLabor/confirm",
    "cheapLabor/save",
)


def walk(rows):
    for row in rows:
        yield row
        yield from walk(row.get("children", []))


class LspClient:
    """With `views`, it is VS Code with our extension. Without, it is any other editor."""

    def __init__(self, *folders, views=True, capabilities=CAPABILITIES, initialized=True):
        self.folders = list(folders)
        self.state = {}
        self.diagnostics = {}
        self.refused = set()
        self._inbox = []
        self._ids = itertools.count(1)
        self._arrived = threading.Condition()
        self._sending = threading.Lock()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(["cheap-labor", "lsp"], cwd=Path.home(), **pipes)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        root = folders[0].as_uri() if folders else None
        hello = {"processId": None, "rootUri": root, "capabilities": capabilities}
        hello |= {"workspaceFolders": _named(folders), "initializationOptions": {"views": views}}
        self.capabilities = self.request("initialize", hello)["capabilities"]
        if initialized:
            self.notify("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._reader.join()
        self._process.wait()
        self._process.stdout.close()
        with suppress(BrokenPipeError):  # an acknowledgement may still be buffered
            self._process.stdin.close()

    def quit(self):
        self.request("shutdown", None)
        self.notify("exit", None)
        return self._process.wait(PATIENCE)

    def drop(self, last_bytes=b""):
        """Closes the pipe as a crashed editor does, and waits for `cheap-labor lsp` to end by itself."""
        with self._sending:
            self._process.stdin.write(last_bytes)
            self._process.stdin.close()
        return self._process.wait(PATIENCE)

    def notify(self, method, params):
        self.send({"method": method, "params": params})

    def request(self, method, params):
        return self.result(self._start(method, params))

    def start(self, command, target=None):
        """Begins a command that will ask questions. `result` waits for its end."""
        arguments = [target] if target else []
        return self._start(
            "workspace/executeCommand", {"command": f"cheapLabor.{command}", "arguments": arguments}
        )

    def run(self, command, target=None):
        return self.result(self.start(command, target))

    def confirmed(self, command, target=None, answer=True):
        """Runs a command that asks once, and returns its question."""
        started = self.start(command, target)
        question = self.answer("cheapLabor/confirm", answer)
        self.result(started)
        return question

    def said(self):
        return self.received("window/showMessage")["message"]

    def reply(self, number):
        return self._take(lambda message: "method" not in message and message["id"] == number)

    def result(self, number):
        reply = self.reply(number)
        assert "error" not in reply, reply["error"]
        return reply["result"]

    def received(self, method):
        """The parameters of the oldest unread message of this kind."""
        return self._take(lambda message: message.get("method") == method)["params"]

    def answer(self, method, answer):
        """Answers the oldest open question of this kind, and returns it. `answer` may be a function of it."""
        asked = self._take(lambda message: message.get("method") == method)
        self.send({"id": asked["id"], "result": answer(asked["params"]) if callable(answer) else answer})
        return asked["params"]

    def choose(self, text):
        def position(question):
            return next(n for n, choice in enumerate(question["choices"]) if text in choice["label"])

        return self.answer("cheapLabor/pick", position)

    def set_folders(self, *folders):
        added, removed = set(folders) - set(self.folders), set(self.folders) - set(folders)
        self.folders = list(folders)
        event = {"added": _named(added), "removed": _named(removed)}
        self.notify("workspace/didChangeWorkspaceFolders", {"event": event})

    def show(self, file=None, start=(0, 0), end=None, *, unsaved=()):
        """Reports the window: `file` is open and active, with lines and columns from 0."""
        place = {"start": _position(*start), "end": _position(*(end or start))}
        self._report(
            "cheapLabor/window",
            focused=True,
            selection=file and {"uri": file.as_uri(), **place},
            unsaved=[each.as_uri() for each in unsaved],
            open=[{"uri": file.as_uri(), "language": "python"}] if file else [],
        )

    def report_errors(self, file, *errors, source="pyright"):
        """Each error is a line, from 0, and a message."""
        found = [{"line": line, "message": message, "source": source} for line, message in errors]
        self._report("cheapLabor/problems", files=[{"uri": file.as_uri(), "errors": found}])

    def _report(self, method, **params):
        self.notify(method, params)
        self.text_of("cheap-labor:/none")  # messages are taken in order, so the report has arrived

    def until(self, condition):
        with self._arrived:
            found = self._arrived.wait_for(condition, PATIENCE)
            assert found, self._described()
            return found

    def rows(self, view):
        return list(walk(self.state.get(view, {}).get("rows", [])))

    def row(self, view, label, description=""):
        """Waits for a row whose label and description hold these words."""

        def matches(row):
            return label in row["label"] and description in row.get("description", "")

        return self.until(lambda: next(filter(matches, self.rows(view)), None))

    def words(self, view):
        """All of a view's labels in a line, so that a wrapped text reads as one."""
        return " ".join(row.get("label", "") for row in self.rows(view))

    def until_shown(self, view, words):
        self.until(lambda: words in self.words(view))

    def status(self, name):
        return next((item["text"] for item in self.state.get("status", []) if item["id"] == name), "")

    def until_decision(self, word):
        self.until(lambda: word in self.status("decision"))

    def problems(self, file):
        return self.diagnostics.get(file.as_uri(), [])

    def text_of(self, uri):
        return self.request("workspace/textDocumentContent", {"uri": uri})["text"]

    def _described(self):
        views = {
            view: [(row.get("label"), row.get("description")) for row in self.rows(view)]
            for view in ("changes", "work", "timeline", "fragile")
        }
        return f"{views}\n{self.state.get('status')}\n{self._inbox}\n{self.diagnostics}"[:8000]

    def _start(self, method, params):
        number = next(self._ids)
        self.send({"id": number, "method": method, "params": params})
        return number

    def _take(self, wanted):
        with self._arrived:
            message = self.until(lambda: next(filter(wanted, self._inbox), None))
            self._inbox.remove(message)
            return message

    def send(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        with self._sending:
            self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self._process.stdin.flush()

    def _read(self):
        output = self._process.stdout
        while header := output.readline():
            while output.readline().strip():
                pass
            message = json.loads(output.read(int(header.split(b":")[1])))
            with self._arrived:
                self._handle(message)
                self._arrived.notify_all()

    def _handle(self, message):
        method, params = message.get("method"), message.get("params")
        if method == "cheapLabor/state":
            self.state |= params
        elif method == "textDocument/publishDiagnostics":
            self.diagnostics[params["uri"]] = params["diagnostics"]
        else:
            self._inbox.append(message)
        if method and "id" in message and method not in QUESTIONS:
            results = {
                "workspace/workspaceFolders": _named(self.folders),
                "window/showDocument": {"success": True},
            }
            refusal = {"error": {"code": -32803, "message": "Not now."}}
            outcome = refusal if method in self.refused else {"result": results.get(method)}
            with suppress(BrokenPipeError, ValueError):  # the test may have closed the editor meanwhile
                self.send({"id": message["id"], **outcome})


def _position(line, character):
    return {"line": line, "character": character}


def _named(folders):
    return [{"uri": folder.as_uri(), "name": folder.name} for folder in folders]
