from cheap_labor.diff import pages
from cheap_labor.diff.file_diff import paths_of
from cheap_labor.diff.mask import mask_diff
from cheap_labor.diff.parse import parse
from cheap_labor.redaction.mask import MASK


def changed(name):
    return f"diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-1\n+2\n"


def test_what_git_prints_is_read_and_rendered_unchanged(repo):
    odd = 'a/é "x" b/y.py'
    repo.commit({name: f"{name}\n" for name in (odd, "gone.py", "old name.py", "logo.png")})
    repo.write({odd: "2\n", "logo.png": b"\0"})
    repo.git("rm", "-q", "gone.py")
    repo.git("mv", "old name.py", "new name.py")
    text = "A message\n" + repo.git("diff", "-M", "HEAD") + "\n"
    diff = parse(text)
    assert diff.render() == text and diff.preamble == "A message\n"
    assert paths_of(diff.files) == [odd, "gone.py", "logo.png", "old name.py", "new name.py"]
    assert [file.new_path for file in diff.files if file.deleted_mode] == ["gone.py"]
    assert [file.new_path for file in diff.files if file.is_content_left_out] == ["logo.png"]


def test_a_file_is_shown_whole_only_by_pages_that_hold_all_its_lines():
    diff = parse(changed("one") + changed("two"))
    first = pages.page(diff, 1, len(changed("one")) + 30)
    second = pages.page(diff, first.last + 1, 1000)
    assert paths_of(pages.files_within(diff, 1, first.last)) == ["one"]
    assert paths_of(pages.files_within(diff, second.first, second.last)) == []
    assert paths_of(pages.files_within(diff, 1, second.last)) == ["one", "two"]
    assert first.lines + second.lines == diff.render().splitlines()


def test_a_file_that_is_cut_off_is_not_shown_whole():
    diff = parse(changed("one") + changed("two"))
    text, whole = pages.beginning(diff, len(diff.render()) - 1)
    assert (text, paths_of(whole)) == (diff.render().removesuffix("+2\n"), ["one"])


def test_a_line_of_a_key_is_masked_in_the_first_heading():
    line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
    text = changed("notes.txt").replace("+1 @@", f"+1 @@ {line}")
    assert mask_diff(parse(text)).render() == text.replace(line, MASK)
