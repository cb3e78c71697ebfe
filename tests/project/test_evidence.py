from cheap_labor.base import files
from cheap_labor.project.evidence import ArtifactCache


def test_a_file_just_written_is_parsed_again_only_if_its_bytes_differ(guarded, monkeypatch):
    # A clock so coarse that no write shows in the file's times.
    monkeypatch.setattr(files, "signature", lambda *_, **__: (0, 0, 0, 0))
    monkeypatch.setattr(files, "is_settled", lambda _: False)
    cache = ArtifactCache(guarded.root, None)
    assert cache.current() is cache.current()
    good = guarded.read(".agents/workspace.json")
    guarded.write({".agents/workspace.json": "{"})
    assert cache.current().error
    guarded.write({".agents/workspace.json": good})
    assert cache.current().artifact.rules.fragile
    guarded.write_artifact({})
    assert not cache.current().artifact.rules.fragile
