import os
import re
from concurrent.futures import ThreadPoolExecutor

from tests.support.doors import Bridge, cli
from tests.support.repos import CORE, SCHEMA

KEY_BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
SECRETS = ("hunter2", "s3cr3tpw", "ghp_" + "a1B2" * 9, KEY_BODY, "blockvalue")
SETTINGS = (
    f"password: {SECRETS[0]}\nurl: postgres://app:{SECRETS[1]}@db/x\nnote: {SECRETS[2]}\n"
    f"pem: |\n  -----BEGIN PRIVATE KEY-----\n  {KEY_BODY}\n  -----END PRIVATE KEY-----\n"
    "secret: |\n  one\n  two\n  three\n  four\n  blockvalue\nlast: 1\n"
)


def test_grep_sees_what_git_does_not_ignore(guarded, chat):
    guarded.commit({".github/ci.yml": "needle\n", "src/build/made.py": "needle\n"})
    guarded.write(
        {
            ".gitignore": "build/\n*.log\n",
            "new.txt": "a needle\n",
            "skip.log": "needle\n",
            "b.bin": b"needle\0",
        }
    )
    for pattern in (
        "needle",
        "ne+dle$",
        r"[[:alpha:]]{2}edle",
        "(?i)NEEDLE",
        "needle|thimble",
        r"\w\w[e][dx][lx]e?",
    ):
        found = chat.grep(pattern=pattern, exclude=[".agents", "*.bin"]).text.split("\n")
        assert found == [
            "3 matches in 3 files",
            ".github/ci.yml:1:needle",
            "new.txt:1:a needle",
            "src/build/made.py:1:needle",
        ]
    assert chat.grep(pattern="NEEDLE", ignore_case=True, include="*.py").text.startswith("1 match in")
    assert "skip.log:1:" in chat.grep(pattern="needle", path="skip.log").text
    assert "does not exist" in chat.refused("grep", pattern="needle", path="nowhere")
    assert "not a valid" in chat.refused("grep", pattern="(")
    assert "repeats too much" in chat.refused("grep", pattern="(" * 8 + "a" + "){9}" * 8)
    chat.grep(pattern=r"\w{8}-\w{12}-\w{40}(-\w{16}){3}")


def test_grep_pages_with_true_totals_and_context(guarded, chat):
    guarded.write({"many.txt": "".join(f"hit {number}\nmiss\n" for number in range(100))})
    page = chat.grep(pattern="^hit", max_results=2, offset=10, context=1).text.split("\n")
    assert page[0] == "100 matches in 1 file; showing 11-12; next offset: 12"
    assert page[1:] == [
        "many.txt-20-miss",
        "many.txt:21:hit 10",
        "many.txt-22-miss",
        "many.txt:23:hit 11",
        "many.txt-24-miss",
    ]
    assert chat.grep(pattern=r"0\smiss").text == "No matches."


def test_a_runaway_pattern_or_a_fifo_holds_nothing_up(guarded, chat):
    guarded.commit({"pipe": "a"})
    guarded.write({"long.txt": "a" * 5000 + "!\n"})
    os.unlink(guarded.root / "pipe")
    os.mkfifo(guarded.root / "pipe")
    with ThreadPoolExecutor() as pool:
        slow = [
            pool.submit(chat.call, "grep", pattern=each, path="long.txt") for each in ("(a+)+$", "(a|aa)+$")
        ]
        assert "not a regular file" in chat.refused("read_file", path="pipe")
        assert all(re.match("No matches|The search took too long", each.result().text) for each in slow)
    assert CORE in chat.grep(pattern="rate").text
    assert CORE in chat.grep(pattern="[r][a][t][e]").text
    chat.checkpoint()


def test_a_long_file_comes_in_whole_contiguous_lines(guarded, chat):
    lines = [f"line {number} " + "x" * 70 for number in range(1, 1001)]
    guarded.write({"long.txt": "\n".join(lines) + "\n"})
    seen, offset = [], 1
    while offset:
        heading, *rows = chat.read_file(path="long.txt", offset=offset).text.split("\n")
        assert f"lines {offset}-{offset + len(rows) - 1} of 1000" in heading
        seen += rows
        offset = int(heading.partition("next offset: ")[2] or 0)
    assert seen == [f"{number}\t{line}" for number, line in enumerate(lines, 1)]
    assert "1,000 lines" in chat.refused("read_file", path="long.txt", offset=1001)


def test_several_files_share_a_reply_and_a_fragile_one_brings_its_history(chat):
    text = chat.read_file(paths=[CORE, "missing.py", "README.md"]).text
    assert text.index("rounding broke billing") < text.index("1\trate = 1") < text.index("1\t# Shop")
    assert SCHEMA in text
    assert "missing.py doesn't exist" in text


def test_an_outline_of_five_thousand_lines_is_small(guarded, chat):
    method = "    def method_{}(self, value):\n        return value\n\n"
    source = "".join(f"class Part{n}:\n" + "".join(map(method.format, range(33))) for n in range(50))
    guarded.write({"big.py": source})
    text = chat.read_file(path="big.py", outline=True).text
    assert len(text) < 6000
    assert "\n101-199 class Part1\n" in text


def test_links_that_lead_outside_are_refused_by_every_tool(guarded, chat, home):
    (home / "outside").mkdir()
    (home / "outside/file.txt").write_text("private words\n")
    guarded.commit({"was/file.txt": "x\n", "..notes": "ordinary\n"})
    (guarded.root / "was/file.txt").unlink()
    (guarded.root / "was").rmdir()
    (guarded.root / ".codex-bridge").mkdir()
    links = {
        "link": "outside/file.txt",
        "dangling": "outside/new.txt",
        "was": "outside",
        ".codex-bridge/PLAN.md": "outside/file.txt",
    }
    for name, target in links.items():
        os.symlink(home / target, guarded.root / name)
    for path in (
        "link",
        "dangling",
        "was/file.txt",
        "../../outside/file.txt",
        str(home / "outside/file.txt"),
    ):
        for tool, arguments in {
            "read_file": {"path": path},
            "grep": {"pattern": "private", "path": path},
            "list_tree": {"path": path},
            "git_diff": {"path": path},
            "git_log": {"path": path},
            "write_file": {"path": path, "content": "x"},
            "edit_file": {"path": path, "search": "private", "replace": "x"},
            "edit_pack": {"deletes": [path]},
        }.items():
            assert "outside the project" in chat.refused(tool, **arguments)
    chat.refused("plan_read", file="PLAN.md")
    chat.refused("plan_write", file="PLAN.md", content="x")
    chat.refused("read_file", path=".git/config")
    everything = [
        chat.grep(pattern="private"),
        chat.grep(pattern="."),
        chat.git_diff(),
        Bridge().init(project=str(guarded.root)),
    ]
    assert not any("private words" in answer.text for answer in everything)
    assert os.listdir(home / "outside") == ["file.txt"]
    assert "ordinary" in chat.read_file(path="..notes").text


def test_secrets_are_masked_in_every_reply_and_in_the_log(guarded, chat):
    guarded.commit({"settings.yml": SETTINGS}, f"Set PASSWORD={SECRETS[0]}")
    guarded.write({"copy.yml": SETTINGS})
    saved = chat.checkpoint().line("checkpoint")
    answers = [
        chat.read_file(path="settings.yml"),
        chat.read_file(path="settings.yml", offset=6),
        chat.grep(pattern=".", include="*.yml"),
        chat.git_log(),
    ]
    edited = chat.edit_file(path="settings.yml", search="last: 1", replace="last: 2").text
    assert not [secret for secret in SECRETS if secret in edited]
    answers += [
        chat.call("edit_file", path="settings.yml", search="pasword: x\nurl", replace=""),
        chat.git_diff(),
        chat.git_diff(since=saved),
        chat.git_diff(since="HEAD~1"),
        chat.call("read_file", path=SECRETS[2]),
    ]
    for text in [*(answer.text for answer in answers), cli("logs").stdout]:
        assert "[REDACTED" in text
        assert not [secret for secret in SECRETS if secret in text]
    assert "14\tlast: 1" in answers[0].text


def test_no_search_can_probe_a_masked_value(guarded, chat):
    guarded.write({"app.ini": "password=hunter2\n"})
    for shape in ("{}", "password={}", r"password=(\[|{})", "password=($|{})", r"password=(?!{})"):
        right, wrong = (chat.grep(pattern=shape.format(guess)).text for guess in ("hunt", "punt"))
        assert right == wrong
    for guess in ("password=hunter2", "password=punter2"):
        assert "is not in" in chat.refused("edit_file", path="app.ini", search=guess, replace="x")


def test_reading_never_runs_a_program_that_the_repository_names(guarded, chat, home):
    program = home / "program"
    program.write_text(f"#!/bin/sh\ntouch {home}/ran\ncat\n")
    program.chmod(0o755)
    guarded.commit({".gitattributes": "* diff=odd filter=odd\n"})
    for key in (
        "core.fsmonitor",
        "diff.external",
        "diff.odd.textconv",
        "diff.odd.command",
        "filter.odd.clean",
        "gpg.program",
    ):
        guarded.git("config", key, str(program))
    guarded.git("config", "log.showSignature", "true")
    guarded.write({CORE: "rate = 2\n"})
    assert "+rate = 2" in chat.git_diff().text
    chat.git_status(), chat.git_log(), chat.grep(pattern="rate"), chat.list_tree(), chat.checkpoint()
    cli("check", "--verify", cwd=guarded.root, code=2)
    assert not (home / "ran").exists()


def test_status_and_diff_carry_the_decision_and_new_files(guarded, chat):
    guarded.touch_up(CORE)
    guarded.write({"new.py": "fresh = 1\n", "staged.py": "staged = 1\n"})
    guarded.git("add", "staged.py")
    status, diff = chat.git_status().text, chat.git_diff().text
    assert status.startswith("guard: deny")
    assert diff.startswith("guard: deny")
    assert all(line in status for line in (f" M {CORE}", "?? new.py", "A  staged.py"))
    assert all(line in diff for line in ("+# changed", "+fresh = 1", "+staged = 1"))
    assert "fresh" not in chat.git_diff(cached=True).text
    assert "fresh" not in chat.git_diff(path="src").text
    assert "neither" in chat.refused("git_diff", since="--output=x")
    chat.refused("git_diff", path="nowhere")


def test_a_long_diff_says_how_to_get_the_rest(guarded, chat):
    guarded.write({"long.txt": "".join(f"line {number}\n" for number in range(2500))})
    first = chat.git_diff()
    assert len(first.text) <= 20_000
    assert chat.git_diff(offset=int(first.line("next offset"))).text.endswith("+line 2499")


def test_the_tree_counts_what_lies_deeper(guarded, chat):
    assert chat.list_tree(depth=1).text.split("\n")[1:] == [
        ".agents/ (1 file)",
        "README.md",
        "src/ (3 files)",
    ]
    assert chat.list_tree(glob="c*.py").text.split("\n")[1:] == [CORE]


def test_a_session_in_a_subfolder_sees_only_that_folder(guarded):
    chat = Bridge.armed(guarded.root / "src")
    guarded.touch_up(CORE, "README.md")
    answers = [
        chat.git_status(),
        chat.git_diff(),
        chat.git_diff(since="HEAD~1"),
        chat.grep(pattern="changed"),
        chat.list_tree(),
    ]
    assert all("core.py" in answer.text and "README" not in answer.text for answer in answers)
    chat.refused("read_file", path="../README.md")
    assert "fields = 1" in chat.read_file(path=SCHEMA).text


def test_a_filter_that_selects_nothing_is_no_lack_of_matches(chat):
    assert "selects no file" in chat.refused("grep", pattern="rate", include="*.py,*.md")
    assert chat.grep(pattern="absent", include="*.py").text == "No matches."
    assert CORE in chat.grep(pattern="rate", include="").text


def test_a_diff_since_a_revision_is_judged_as_shown(guarded, chat):
    guarded.touch_up(CORE)
    guarded.commit()
    assert chat.git_diff(since="HEAD~1").text.startswith("guard: deny")
    assert "single revision" in chat.refused("git_diff", since="HEAD~2..HEAD~1")


def test_wide_context_names_its_file_only_at_the_start_and_on_matches(guarded, chat):
    guarded.write({"a.txt": "one\ntwo\nhit\nfour\n"})
    lines = chat.grep(pattern="^hit", context=500).text.split("\n")
    assert lines[1:] == ["a.txt-1-one", "2-two", "a.txt:3:hit", "4-four"]
