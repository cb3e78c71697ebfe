"""Large files take memory in proportion. Each case runs in a process of its own, whose peak is read."""

import json
import subprocess
import sys

import pytest

PROBE = """
import json, resource, sys
from pathlib import Path
from cheap_labor.actions import diff
from cheap_labor.base.errors import UserError
from cheap_labor.edits import replace
from cheap_labor.files import diffs
from cheap_labor.project.project import Project
from cheap_labor.project.workdir import Workdir
from cheap_labor.review.seen_files import SeenFiles
from cheap_labor.timeline.timeline import Timeline

def peak(who):
    return resource.getrusage(who).ru_maxrss >> (20 if sys.platform == "darwin" else 10)

workdir = Workdir(Path.cwd(), Project(Path.cwd(), True))
workdir.project.history = None
def page(since=None):
    timeline = Timeline(workdir.folder)
    shown = diff.show(timeline, workdir, SeenFiles(), "", since=since, cached=False, offset=1, room=9000)
    return "\\n".join(shown.page.lines)

start = peak(resource.RUSAGE_SELF)
try:
    exec(sys.argv[1])
except UserError as error:
    result = str(error)
# A child's peak counts what its parent held when it was started.
print(json.dumps([result, peak(resource.RUSAGE_SELF) - start, peak(resource.RUSAGE_CHILDREN) - start]))
"""


def measured(repo, code):
    """The code's `result`, and the megabytes that it and git took."""
    done = subprocess.run([sys.executable, "-c", PROBE, code], cwd=repo.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("attributes", ["", "* text=auto\n"])
def test_a_huge_file_is_named_in_a_diff_and_loaded_by_nobody(repo, attributes):
    repo.commit({".gitattributes": attributes, "dump.sql": "one\n", "small.txt": "old\n"})
    repo.write({"small.txt": "new\n"})
    with (repo.root / "dump.sql").open("wb") as file:
        for _ in range(300):
            file.write(b"fifteen letters\n" * (1 << 16))
    result, own, gits = measured(repo, "result = page() + page(since='HEAD')")
    assert result.count("+new") == result.count("dump.sql\nNot shown, as it is too large") == 2
    assert max(own, gits) < 30


def test_a_diff_is_refused_before_all_of_it_is_read(repo):
    repo.commit({f"{number}.txt": "one\n" for number in range(12)})
    repo.write({f"{number}.txt": ("x" * 1023 + "\n") * 6000 for number in range(12)})
    result, own, gits = measured(repo, "result = page()")
    assert "The diff is over 8 MB" in result
    assert max(own, gits) < 30


def test_one_word_in_a_large_crlf_file_takes_a_few_times_its_size(repo):
    repo.write({"data.csv": b"1,2,3,45\r\n" * 475_000 + b"word\r\n" + b"1,2,3,45\r\n" * 475_000})
    code = """
before = Path("data.csv").read_bytes()
after = replace.replace(before, "data.csv", replace.Replacement("word", "term"), 10 << 20)
result = diffs.between("data.csv", before, after, 1)
"""
    result, own, _ = measured(repo, code)
    assert result.endswith("@@ -475000,3 +475000,3 @@\n 1,2,3,45\n-word\n+term\n 1,2,3,45\n")
    assert own < 120
