"""Mining a whole history, and catching up after one commit, until the advice is ready."""

from cheap_labor.git.gateway import Git
from cheap_labor.history.cache import cache_file
from cheap_labor.history.live import LiveHistory
from scripts.benchmarks.lab import Lab, git_floor


def run(lab: Lab) -> None:
    repo = lab.large
    git, start = Git(repo.root), repo.git("rev-parse", "HEAD")
    head, history = start, LiveHistory(git, lambda: None)

    def forget() -> None:
        nonlocal history
        history = LiveHistory(git, lambda: None)
        cache_file(git).unlink(missing_ok=True)

    def commit() -> None:
        nonlocal head
        repo.touch_up(repo.git("diff", "--name-only", "--diff-filter=d", "HEAD~1", "HEAD").splitlines()[0])
        head = repo.commit()

    def learn() -> None:
        history.follow(head)
        history.wait()
        assert history.status.state == "ready", history.status

    whole_log = git_floor(repo, "log", "-M", "--name-status")
    lab.row("mining the whole history", learn, whole_log, 2, before=forget, runs=5)
    try:
        lab.row("catching up after one commit", learn, git_floor(repo, "status"), 30, before=commit)
    finally:
        repo.git("reset", "-q", "--hard", start)
