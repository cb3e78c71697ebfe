"""The active file, the selection and Problems, from the editor's reports to the bridge's replies."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.doors import Bridge, cli, eventually, sidecar_pid
from tests.support.repos import CORE, FORMAT, SCHEMA


def test_init_and_git_status_give_the_active_file_and_what_is_selected(guarded, editor, chat):
    guarded.write({SCHEMA: "one = 1\ntwo = 2\nthree = 3\nfour = 4\n"})
    editor.show(guarded.root / SCHEMA, (1, 0), (3, 0))
    selected = f"Active in the user's editor: {SCHEMA}, lines 2-3 selected\n2\ttwo = 2\n3\tthree = 3"
    assert f"{selected}\n" in Bridge().init(project=str(guarded.root)).text
    assert chat.git_status().text.endswith(selected)

    editor.show(guarded.root / SCHEMA, (2, 0), (2, 5))
    assert "columns 1-5 of line 3 selected\n3\tthree = 3" in chat.git_status().text
    editor.show(guarded.root / SCHEMA, (3, 2), unsaved=[guarded.root / SCHEMA])
    status = chat.git_status().text
    assert "cursor on line 4. It has unsaved edits" in status
    assert "four = 4" not in status


def test_the_window_that_was_used_last_counts_and_a_closed_one_does_not(guarded, editor, chat, connect):
    editor.show(guarded.root / SCHEMA)
    other = connect(guarded.root)
    other.show(guarded.root / FORMAT)
    assert f"editor: {FORMAT}" in chat.git_status().text
    other.quit()
    assert f"editor: {SCHEMA}" in chat.git_status().text


def test_nothing_outside_the_opened_folder_is_told(home, guarded, editor):
    guarded.write({"src/a.py": "a = 1\n"})
    (home / "diary.py").write_text("private = 1\n")
    (guarded.root / "src/link.py").symlink_to(home / "diary.py")
    chat = Bridge.armed(guarded.root / "src")
    for file in (home / "diary.py", guarded.root / "src/link.py", guarded.root / "README.md"):
        editor.show(file, unsaved=[file])
        editor.report_errors(file, (0, "private is unused"))
        assert "editor" not in chat.git_status().text

    editor.show(guarded.root / ".git/config")
    editor.report_errors(guarded.root / ".git/config", (0, "bad section"))
    assert "editor" not in Bridge.armed(guarded.root).git_status().text.partition("Errors in")[0]
    assert "bad section" not in Bridge.armed(guarded.root).git_status().text


def test_a_selection_and_an_error_are_masked_as_their_file_is(guarded, editor, chat):
    password, token = "mauve-Otter-7741", "quiet9-Lantern-2208"
    guarded.write({"src/db.py": f'password = "{password}"\n', ".env": f"SERVICE_KEY={token}\n"})
    editor.show(guarded.root / "src/db.py", (0, 12), (0, 28))
    editor.report_errors(guarded.root / "src/db.py", (0, f"Literal['{password}'] is no int"))
    editor.report_errors(guarded.root / ".env", (0, f"Unexpected {token[:12]}"))
    status = chat.git_status().text
    assert "src/db.py:1: Literal['[REDACTED]'] is no int" in status
    assert ".env:1: " in status
    assert password not in status
    assert token[:12] not in status


def test_an_edit_reports_the_errors_that_it_caused_before_the_old_ones(guarded, editor):
    editor.show(guarded.root / SCHEMA)
    editor.report_errors(guarded.root / FORMAT, (0, "An old error"))
    editor.report_errors(guarded.root / CORE, (0, "DENY: changed without"), source="cheap-labor")
    chat = Bridge.armed(guarded.root)
    with ThreadPoolExecutor() as chats:
        edit = chats.submit(chat.edit_file, path=SCHEMA, search="1", replace="one")
        eventually(lambda: "one" in guarded.read(SCHEMA))
        editor.report_errors(guarded.root / SCHEMA, (0, '"one" is not\n  defined'))
    errors = f'list: 2 (1 new)\nnew: {SCHEMA}:1: "one" is not defined [pyright]\n{FORMAT}:1: An old error'
    assert errors in edit.result().text

    # This time the language server says nothing in time.
    assert (
        "defined [pyright] (reported before this edit)"
        in chat.edit_file(path=SCHEMA, search="one", replace="2").text
    )
    editor.report_errors(guarded.root / SCHEMA)
    editor.report_errors(guarded.root / FORMAT, (7, "An old error"))
    assert f"list: 1\n{FORMAT}:8: An old error" in chat.git_status().text
    editor.report_errors(guarded.root / FORMAT)
    assert "no error now" in chat.git_status().text
    assert "Problems" not in chat.git_status().text


def test_a_flood_of_errors_is_counted_and_not_listed(guarded, editor, chat):
    editor.report_errors(guarded.root / SCHEMA, *((line, f"Error {line} " * 200) for line in range(200)))
    status = chat.git_status().text
    assert "list: 200 (200 new)" in status
    assert "and 188 more" in status
    assert len(status) < 5000


def test_a_setting_turns_it_all_off(guarded, editor, chat):
    editor.show(guarded.root / SCHEMA)
    editor.report_errors(guarded.root / SCHEMA, (0, "Broken"))
    cli("config", "share_editor", "false")
    replies = [
        Bridge().init(project=str(guarded.root)),
        chat.git_status(),
        chat.edit_file(path=SCHEMA, search="1", replace="2"),
    ]
    assert [reply.text for reply in replies if "Broken" in reply.text or "Active in" in reply.text] == []


def test_a_new_sidecar_asks_the_window_to_report_again(editor):
    editor.received("cheapLabor/report")
    pid = sidecar_pid()
    cli("stop")
    editor.received("cheapLabor/report")
    assert sidecar_pid() != pid
