import itertools

from cheap_labor.base import files
from cheap_labor.base.stat_cache import StatCache


def test_a_value_is_kept_until_a_file_or_the_key_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "is_settled", lambda _: True)
    cache, file, compute = StatCache(), tmp_path / "a", itertools.count().__next__
    assert [cache.get([file], compute), cache.get([file], compute)] == [0, 0]
    file.write_text("made")
    assert [cache.get([file], compute), cache.get([file], compute)] == [1, 1]
    assert cache.get([file], compute, key="other") == 2


def test_nothing_is_kept_while_a_file_is_unsettled(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "is_settled", lambda _: False)
    cache, compute = StatCache(), itertools.count().__next__
    assert [cache.get([tmp_path], compute), cache.get([tmp_path], compute)] == [0, 1]


def test_a_signature_prints_as_stored_digests_hold_it():
    assert f"{files.Signature(1, 2, 3, 4)}" == "(1, 2, 3, 4)"
