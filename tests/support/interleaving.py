"""Random work in one folder, with a record of who wrote each line and of every state that stood."""

import itertools

from cheap_labor.base.errors import UserError
from tests.support.timeline import contents

PATHS = ("a.txt", "b.txt", "src/c.txt", "ignored.log", "data/d.txt")
HUMAN = "human"


class SharedFolder:
    def __init__(self, repo, chats, seeded):
        self.repo, self.chats, self.random = repo, chats, seeded
        self.states = {}
        self.revived = set()
        self.tally = dict.fromkeys(("steps", "undos", "conflicts", "switches", "restores"), 0)
        self._numbers = itertools.count()
        lines = {path: "".join(self.line(HUMAN) for _ in range(6)) for path in PATHS}
        repo.commit(lines | {".gitignore": "*.log\ndata/\n"})
        repo.git("branch", "other")

    def line(self, writer):
        return f"{writer} {next(self._numbers)};\n"

    def lines(self):
        found = contents(self.repo.root)
        return {path: found[path][0].decode().splitlines() for path in PATHS if path in found}

    def act(self):
        chat = self.random.choice(self.chats)
        kinds = [self.type, self.edit, self.run_command, self.undo, self.switch_branch]
        self.random.choices(kinds, weights=[5, 5, 3, 3, 1])[0](chat)

    def type(self, _):
        self.write(HUMAN)

    def switch_branch(self, _):
        self.repo.commit()
        self.repo.git(
            "checkout", "-q", "other" if self.repo.git("branch", "--show-current") == "main" else "main"
        )
        self.tally["switches"] += 1

    def edit(self, chat):
        path, before = self.random.choice(PATHS), contents(self.repo.root)
        lines, new = self.lines().get(path), self.line(chat.chat.id)
        if lines is None:
            step = chat.edit(lambda draft: draft.write(path, new))
        elif not lines or self.random.random() < 0.1:
            chat.chat.note_read(self.repo.root / path, before[path][0])
            step = chat.edit(lambda draft: draft.delete(path))
        else:
            old = self.random.choice(lines) + "\n"
            step = chat.replace(path, old, self.random.choice([new, old + new, ""]))
        self.note(step, before)

    def run_command(self, chat):
        before = contents(self.repo.root)
        with chat.command() as step:
            for _ in range(self.random.randint(1, 3)):
                self.write(chat.chat.id)
        self.note(step, before)

    def undo(self, chat):
        if not self.states:
            return
        before, lines = contents(self.repo.root), self.lines()
        try:
            done = chat.undo(self.random.choice(list(self.states)[-8:]))
        except UserError as conflict:
            assert "Nothing was changed" in str(conflict) and contents(self.repo.root) == before
            self.tally["conflicts"] += 1
            return
        self.tally["undos"] += 1
        self.check_undo(chat.chat.id, lines)
        if done.undo_id:
            self.note(done.undo_id, before)

    def check_undo(self, writer, before):
        """Others' lines are all still there, in order, unless this chat's own undo had brought them back."""
        after = self.lines()
        for path in PATHS:
            then, now = before.get(path, []), after.get(path, [])
            theirs = [
                line for line in then if not line.startswith(writer) and (writer, line) not in self.revived
            ]
            assert [line for line in now if line in theirs] == theirs
            assert len(set(now)) == len(now)
            self.revived |= {(writer, line) for line in now if line not in then}

    def write(self, writer):
        path = self.random.choice(PATHS)
        lines = [f"{line}\n" for line in self.lines().get(path, [])]
        if lines and self.random.random() < 0.1:
            (self.repo.root / path).unlink()
            return
        at = self.random.randint(0, len(lines))
        lines[at : at + self.random.randint(0, 1)] = [self.line(writer)] * self.random.choice([0, 1, 1])
        self.repo.write({path: "".join(lines)})

    def note(self, step, before):
        self.states[step] = before
        self.tally["steps"] += 1

    def check_every_state_can_be_had_again(self):
        for step in self.random.sample(list(self.states), len(self.states)):
            self.chats[0].restore(step)
            assert contents(self.repo.root) == self.states[step]
            self.tally["restores"] += 1
