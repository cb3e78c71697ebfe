"""Real git repositories for tests."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

CORE, SCHEMA, FORMAT = "src/core.py", "src/schema.py", "src/format.py"


@dataclass
class Repo:
    root: Path

    @classmethod
    def create(cls, root, *init_flags):
        root.mkdir(parents=True, exist_ok=True)
        repo = cls(root)
        repo.git("init", "-q", *init_flags)
        return repo

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.root, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="surrogateescape").strip()

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def touch_up(self, *names):
        """Really change each file."""
        for name in names:
            self.write({name: self.read(name) + "# changed\n"})

    def commit(self, files=None, message="Change things"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def write_artifact(self, manual, **generated):
        header = {"specVersion": "0.4", "generatedAt": "2026-01-01T00:00:00Z"}
        header["by"] = {"name": "tests", "version": "1"}
        document = {"manual": manual, "generated": header | generated, "agents": {}, "health": {}}
        self.write({".agents/workspace.json": json.dumps(document, indent=2) + "\n"})


def guarded_repo(root):
    repo = Repo.create(root)
    repo.commit(
        {CORE: "rate = 1\n", SCHEMA: "fields = 1\n", FORMAT: "width = 1\n", "README.md": "# Shop\n"},
        "Revert the rounding change",
    )
    evidence = {
        "claim": "reverted once",
        "command": f'git log --format=%s --grep "Revert the" -- {CORE}',
        "output": "Revert the rounding change",
    }
    repo.write_artifact(
        {
            "fragileFiles": [{"path": CORE, "reason": "rounding broke billing", "evidence": [evidence]}],
            "coChangePatterns": [{"files": [CORE, SCHEMA]}, {"files": [CORE, FORMAT]}],
        }
    )
    repo.commit(message="Record the rules")
    return repo
