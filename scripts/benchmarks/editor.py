"""From a file's save to the editor being told, through the watcher and `cheap-labor lsp`."""

import time

from scripts.benchmarks.lab import Lab, git_floor
from tests.support.doors import Bridge, cli
from tests.support.lsp import LspClient
from tests.support.repos import Repo

_QUIET_SECONDS = 0.3


def run(lab: Lab) -> None:
    _saved(lab, "large repository", lab.large, 25)
    _saved(lab, "large artifact", lab.large_artifact)
    lab.large.write({f"untracked/{number}.txt": "" for number in range(2000)})
    _saved(lab, "2,000 files changed", lab.large)
    lab.large.git("clean", "-qfd")
    _asked(lab)


def _asked(lab: Lab) -> None:
    chat, jobs = Bridge.armed(lab.large.root), []
    with LspClient(lab.large.root) as editor:

        def withdraw() -> None:
            while jobs:
                chat.job_cancel(job=jobs.pop())
            editor.until(lambda: "status" in editor.state and not editor.status("approval"))
            time.sleep(_QUIET_SECONDS)

        def ask() -> None:
            jobs.append(chat.write_file(path=".envrc", content="x").line("job"))
            editor.until(lambda: editor.status("approval"))

        lab.row("a call to its approval shown", ask, git_floor(lab.large, "status"), before=withdraw, runs=9)
        withdraw()


def _saved(lab: Lab, name: str, repo: Repo, target: float | None = None) -> None:
    """The editor doesn't report the save here, just as when Codex or the bridge writes the file."""
    cli("check", cwd=repo.root, code=None)  # mines the history, so that nothing runs in the background
    path = repo.git("ls-files", "*.py").split("\n")[0]
    with LspClient(repo.root) as editor:

        def is_listed() -> bool:
            return any(
                row.get("click") == "openDiff" and row["target"]["path"] == path
                for row in editor.rows("changes")
            )

        def undo() -> None:
            repo.git("checkout", "-q", "--", path)
            editor.until(lambda: "changes" in editor.state and not is_listed())
            time.sleep(_QUIET_SECONDS)

        def save() -> None:
            repo.touch_up(path)
            editor.until(is_listed)

        lab.row(f"file saved to editor updated, {name}", save, git_floor(repo, "status"), target, before=undo)
        undo()
