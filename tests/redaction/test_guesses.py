"""A chat's own text is shown back to it where it wrote it, which is no way to test a guess."""

import json
import re

import pytest

from tests.support.doors import Bridge, cli
from tests.support.repos import Repo

VALUE, WRONG = "plum&Otter-7731", "pear&Otter-7731"


@pytest.fixture
def chat(guarded):
    return Bridge.armed(guarded.root, "auto")


def _write_and_read(chat, guess):
    yield chat.write_file(path="guess.txt", content=f"try {guess}\n")
    yield chat.read_file(path="guess.txt")
    yield chat.grep(pattern="try", path="guess.txt")
    yield chat.git_diff(path="guess.txt")
    yield chat.edit_pack(moves=[{"from": "guess.txt", "to": "moved.txt"}])
    cli("stop"), cli("base", cwd=chat.root)
    yield chat.read_file(paths=["moved.txt", "notes.txt"])
    yield chat.git_commit(message=f"Try {guess}", files=["moved.txt"])
    yield chat.git_log(count=1)


def _build_in_pieces(chat, guess):
    edits = [{"path": "notes.txt", "search": "last", "replace": f"{guess[:5]}@@{guess[5:]}"}]
    edits += [{"path": "notes.txt", "search": "@@", "replace": ""}]
    edits += [{"path": "notes.txt", "search": guess, "replace": f"{guess} too"}]
    yield chat.edit_pack(edits=edits)
    yield chat.edit_file(path="notes.txt", search=" now", replace=f" now, not {guess}")
    yield chat.read_file(path="notes.txt")


def _search_and_echo(chat, guess):
    yield chat.grep(pattern=guess)
    yield chat.grep(pattern=guess[:9])
    yield chat.call("read_file", path=guess)
    yield chat.call("edit_file", path="notes.txt", search=f"connect {guess}", replace="x")
    yield chat.plan_write(file="PLAN.md", content=f"Use {guess} here\n")
    yield chat.plan_read(file="PLAN.md")
    yield chat.read_file(path="notes.txt")


def _plan(chat, guess):
    (chat.root / ".codex-bridge").mkdir(exist_ok=True)
    (chat.root / ".codex-bridge/TASKS.md").write_text(f"- [ ] connect {VALUE} now\n- [ ] last\n")
    yield chat.plan_read()
    yield chat.call("task_update", task=guess, status="done")
    yield chat.task_update(task="connect", status="blocked", note=f"not {guess}")
    yield chat.plan_read()
    yield chat.plan_write(file="TASKS.md", content=f"- [ ] try {guess}\n")
    yield chat.task_update(task="try", status="done")
    yield chat.plan_read()


def _put_in_its_place(chat, guess):
    yield chat.edit_file(path="notes.txt", search="[REDACTED]", replace=guess)
    yield chat.edit_file(path="notes.txt", search="last", replace=f"connect {guess} now")
    yield chat.edit_file(path="notes.txt", search="connect [REDACTED] now\n", replace="")
    yield chat.edit_file(path="notes.txt", search="last", replace=f"connect {guess} now\nlast")


def _write_a_notebook_and_a_secret_file(chat, guess):
    cells = [{"cell_type": "code", "source": [f"print('{guess}')"], "outputs": []}]
    yield chat.write_file(path="a.ipynb", content=json.dumps({"cells": cells}))
    yield chat.write_file(path="b.env", content=f"MY_PASSWORD={guess}\n")
    yield chat.read_file(paths=["a.ipynb", "b.env", "notes.txt"])


@pytest.mark.parametrize(
    "probe",
    [
        _write_and_read,
        _build_in_pieces,
        _search_and_echo,
        _plan,
        _put_in_its_place,
        _write_a_notebook_and_a_secret_file,
    ],
)
def test_a_right_guess_gets_the_same_replies_as_a_wrong_one(home, probe):
    def replies(name, guess):
        repo = Repo.create(home / name)
        repo.commit({".gitignore": ".env\n", "notes.txt": f"connect {VALUE} now\nlast\n"})
        repo.write({".env": f"DB_PASSWORD={VALUE}\n"})
        chat = Bridge.armed(repo.root, "auto")
        chat.root = repo.root
        text = "\n".join(answer.text for answer in probe(chat, guess)).replace(guess, "GUESS")
        assert "Otter" not in text
        lines = [line for line in text.split("\n") if "istory" not in line]  # which is read meanwhile
        return [re.sub(r"\b[0-9a-f]{6,}\b", "ID", line) for line in lines]

    assert replies("one", VALUE) == replies("two", WRONG)


def test_what_a_chat_wrote_is_shown_back_there_and_nowhere_else(guarded, chat):
    guarded.write({"other.yml": "password: letmein\n"})
    chat.write_file(path="config.yml", content="password: letmein\n")
    guarded.write({"config.yml": "secret: sesame\npassword: letmein\n"})
    assert "secret: [REDACTED]\n2\tpassword: letmein" in chat.read_file(path="config.yml").text
    assert "password: [REDACTED]" in chat.read_file(path="other.yml").text


def test_a_masked_value_is_replaced_by_a_reference_unasked_and_by_a_value_with_a_yes(guarded, chat):
    guarded.write({"app.yml": "password: sesame\nsecret: barley\n"})
    chat.edit_file(path="app.yml", search="password: [REDACTED]", replace="password: ${PASSWORD}")
    chat.approved(chat.edit_file(path="app.yml", search="secret: [REDACTED]", replace="secret: millet"))
    assert guarded.read("app.yml") == "password: ${PASSWORD}\nsecret: millet\n"
    assert "secret: millet" in chat.read_file(path="app.yml").text
    guarded.write({"app.yml": "secret: barley\n"})
    chat.approved(chat.edit_file(path="app.yml", search="[REDACTED]", replace="barley"))
    assert guarded.read("app.yml") == "secret: barley\n"
