"""The timeline without a sidecar process, for tests that take many steps."""

import os
from contextlib import contextmanager

from cheap_labor.actions.checkpoint import take_checkpoint
from cheap_labor.actions.edit import edit
from cheap_labor.actions.rollback import RollbackAction
from cheap_labor.chats.chat import Chat
from cheap_labor.commands.recorder import Recorder
from cheap_labor.edits.replace import Replacement
from cheap_labor.state import SidecarState
from cheap_labor.timeline import listing


def contents(root):
    """Each file's bytes and mode, and each link's target."""
    found = {}
    for folder, folders, names in os.walk(root):
        for name in [*names, *folders]:
            path = root / folder / name
            if path.is_symlink() or path.is_file():
                found[str(path.relative_to(root))] = (
                    os.readlink(path) if path.is_symlink() else (path.read_bytes(), path.stat().st_mode)
                )
        folders[:] = [name for name in folders if name not in (".git", ".codex-bridge")]
    return {path: value for path, value in found.items() if path != ".git"}


def write_files(root, texts):
    """A text of None deletes."""
    for path, text in texts.items():
        if text is None:
            (root / path).unlink()
        else:
            (root / path).parent.mkdir(exist_ok=True)
            (root / path).write_text(text)


class Author:
    """A chat, or the human, acting on one folder."""

    def __init__(self, sidecar: SidecarState, folder, name):
        self.sidecar, self.workdir, self.chat = sidecar, sidecar.workdir(folder), Chat(name)
        self.name = name

    @property
    def timeline(self):
        return self.sidecar.timelines.of(self.workdir.folder)

    def checkpoint(self):
        return take_checkpoint(self.sidecar, self.workdir, self.chat.id, "").id

    def edit(self, fill):
        return edit(self.sidecar, self.workdir, self.chat, fill).step_id

    def write(self, path, text):
        return self.edit(lambda draft: draft.write(path, text))

    def delete(self, path):
        self.chat.note_read(self.workdir.folder / path, (self.workdir.folder / path).read_bytes())
        return self.edit(lambda draft: draft.delete(path))

    def run(self, texts):
        with self.command() as step:
            write_files(self.workdir.folder, texts)
        return step

    def replace(self, path, old, new):
        return self.edit(lambda draft: draft.edit(path, Replacement(old, new)))

    @contextmanager
    def command(self):
        """What the block writes is this author's command's. Gives the step's id."""
        recorder = Recorder(self.timeline, self.workdir, self.chat.id, os.urandom(4).hex(), None)
        with recorder.recording():
            yield recorder.begin("command", "a command").step.id

    def action(self, step_id, *paths, everyone=False):
        step = listing.find(self.workdir.folder, step_id, self.chat.id)
        only_author = None if everyone else self.chat.id
        return RollbackAction(self.sidecar, self.workdir, step, self.chat.id, only_author, paths)

    def undo(self, step_id, *paths):
        return self.action(step_id, *paths).perform()

    def undo_as_step(self, step_id):
        return self.undo(step_id).undo_id

    def restore(self, step_id, *paths):
        return self.action(step_id, *paths, everyone=True).perform()
