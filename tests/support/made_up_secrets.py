"""Made-up secrets in many formats. A model wrote the cases, and none was ever a working credential.

A case is a line `=== name | path`, and then that file. «…» marks a secret. In one, `{a:32}` stands for
32 characters that are drawn from an alphabet, so that the repository holds nothing that looks like a key.
"""

import base64
import random
import re
import string
import uuid
from pathlib import Path
from typing import NamedTuple

_LETTERS_AND_DIGITS = string.ascii_letters + string.digits
_ALPHABETS = {
    "a": _LETTERS_AND_DIGITS,
    "b": _LETTERS_AND_DIGITS + "+/",
    "u": _LETTERS_AND_DIGITS + "-_",
    "p": _LETTERS_AND_DIGITS + "!#$%&()*+-=@^_",
    "l": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + "234567",
    "h": "0123456789abcdef",
    "d": string.digits,
}


class Case(NamedTuple):
    name: str
    path: str
    text: str
    spans: list[tuple[int, int]]

    def is_masked_by(self, found):
        """Whether every character of every secret is covered."""
        covered = {position for secret in found for position in range(secret[0], secret[1])}
        return all(covered.issuperset(range(*span)) for span in self.spans)


def cases(part, seed=0):
    """`part` is "tuning" or "held_out". The second was scored once before any rule was fitted to it."""
    source = (Path(__file__).parents[1] / f"redaction/formats_{part}.txt").read_text("utf-8")
    return [_case(each, seed) for each in source.split("=== ")[1:]]


def drawn(template, seed=0):
    draw = random.Random(f"{seed} {template}")
    return _filled(template, draw)


def _case(source, seed):
    heading, _, body = source.partition("\n")
    name, path = heading.split(" | ")
    draw, text, spans = random.Random(f"{seed} {name}"), "", []
    for number, piece in enumerate(re.split("[«»]", body)):
        if number % 2:
            piece = _filled(piece, draw)
            spans.append((len(text), len(text) + len(piece)))
        text += piece
    return Case(name, path, text, spans)


def _filled(template, draw):
    def fill(field):
        if field[1] == "uuid":
            return str(uuid.UUID(int=draw.getrandbits(128), version=4))
        if field[1] == "pem64":
            body = base64.b64encode(draw.randbytes(48)).decode()
            pem = f"-----BEGIN RSA PRIVATE KEY-----\n{body}\n-----END RSA PRIVATE KEY-----\n"
            return base64.b64encode(pem.encode()).decode()
        return "".join(draw.choices(_ALPHABETS[field[1]], k=int(field[2])))

    return re.sub(r"\{(\w+)(?::(\d+))?\}", fill, template)
