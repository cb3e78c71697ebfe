"""Random work in one folder, with a record of who wrote each line and of every state that stood."""

import itertools

from cheap_labor.base.errors import UserError
from tests.support.timeline import contents, write_files

PATHS = ("a.txt", "b.txt", "src/c.txt", "ignored.log", "data/d.txt")
HUMAN = "human"


class Interrupted(Exception):
    """The sidecar was killed during a chat's call. `step` is what it left on the timeline, if anything."""

    def __init__(self, step):
        self.step = step


class SharedFolder:
    def __init__(self, repo, chats, seeded):
        self.repo, self.chats, self.random = repo, chats, seeded
        self.states = {}
        self.revived = set()
        self.tally = dict.fromkeys(("steps", "undos", "conflicts", "switches", "kills", "restores"), 0)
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
        chat, before = self.random.choice(self.chats), contents(self.repo.root)
        kinds = [self.type, self.edit, self.run_command, self.undo, self.switch_branch]
        try:
            step = self.random.choices(kinds, weights=[5, 5, 3, 3, 1])[0](chat)
        except Interrupted as killed:
            self.tally["kills"] += 1
            step = killed.step
            assert step or contents(self.repo.root) == before
        if step:
            self.states[step] = before
            self.tally["steps"] += 1

    def type(self, _):
        write_files(self.repo.root, self.changed_files(HUMAN, 1))

    def switch_branch(self, _):
        self.repo.commit()
        self.repo.git(
            "checkout", "-q", "other" if self.repo.git("branch", "--show-current") == "main" else "main"
        )
        self.tally["switches"] += 1

    def edit(self, chat):
        path = self.random.choice(PATHS)
        lines, new = self.lines().get(path), self.line(chat.name)
        if lines is None:
            return chat.write(path, new)
        if not lines or self.random.random() < 0.1:
            return chat.delete(path)
        old = self.random.choice(lines) + "\n"
        return chat.replace(path, old, self.random.choice([new, old + new, ""]))

    def run_command(self, chat):
        return chat.run(self.changed_files(chat.name, self.random.randint(1, 3)))

    def undo(self, chat):
        if not self.states:
            return None
        before, lines = contents(self.repo.root), self.lines()
        try:
            step = chat.undo_as_step(self.random.choice(list(self.states)[-8:]))
        except UserError as conflict:
            assert "Nothing was changed" in str(conflict) and contents(self.repo.root) == before
            self.tally["conflicts"] += 1
            return None
        finally:
            self.check_undo(chat.name, lines)
        self.tally["undos"] += 1
        return step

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

    def changed_files(self, writer, amount):
        """New texts by path. None deletes."""
        texts = {}
        for path in self.random.sample(PATHS, amount):
            lines = [f"{line}\n" for line in self.lines().get(path, [])]
            if lines and self.random.random() < 0.1:
                texts[path] = None
                continue
            at = self.random.randint(0, len(lines))
            lines[at : at + self.random.randint(0, 1)] = [self.line(writer)] * self.random.choice([0, 1, 1])
            texts[path] = "".join(lines)
        return texts

    def check_every_state_can_be_had_again(self):
        for step in self.random.sample(list(self.states), len(self.states)):
            self.chats[0].restore(step)
            assert contents(self.repo.root) == self.states[step]
            self.tally["restores"] += 1
