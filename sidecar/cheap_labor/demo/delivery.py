"""The changes that the demo makes to its project. The main one is a delivery charge, in three files."""

from typing import NamedTuple

from cheap_labor.demo.fixture import INVOICE, PRICING, REFUNDS


class DemoEdit(NamedTuple):
    """Replaces one whole line. Its fields are also `edit_file`'s parameters."""

    path: str
    search: str
    replace: str


def _after(path: str, line: str, added: str) -> DemoEdit:
    return DemoEdit(path, line, f"{line}\n{added}")


CHARGE = _after(PRICING, '    parts["wrapping"] = 200 * ("teapot" in cart)', '    parts["delivery"] = 450')
LABEL = _after(INVOICE, '    "wrapping": "Wrapping",', '    "delivery": "Delivery",')
REFUND = _after(REFUNDS, '    "wrapping",', '    "delivery",')
# A rename that forgets its caller, and the human's own edit in a file that ChatGPT changes too.
RENAME = DemoEdit("shop/coupons.py", "def percent_off(code):", "def discount_percent(code):")
REWORDING = DemoEdit(INVOICE, '    "goods": "Goods",', '    "goods": "Tea",')


def patch(*edits: DemoEdit) -> str:
    """The edits as Codex writes them for `apply_patch`."""
    lines = ["*** Begin Patch"]
    for edit in edits:
        lines += [f"*** Update File: {edit.path}", "@@", f"-{edit.search}"]
        lines += [f"+{line}" for line in edit.replace.split("\n")]
    return "\n".join([*lines, "*** End Patch", ""])
