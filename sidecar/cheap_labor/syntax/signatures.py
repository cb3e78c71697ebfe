"""What a function takes, and whether a call fits that."""

import math
import re
from dataclasses import dataclass

from tree_sitter import Node

from cheap_labor.base.phrases import count
from cheap_labor.syntax.parser import (
    ancestors,
    field,
    field_text,
    parts,
    text_of,
)

_OPTIONAL = {"default_parameter", "typed_default_parameter", "optional_parameter", "assignment_pattern"}
_SPREAD = {"list_splat", "dictionary_splat", "spread_element", "variadic_argument"}
_RECEIVER = re.compile(r"(?:&\s*(?:'\w+ +)?)?(?:mut +)?self\b|this *:")
_STANDARD_MACRO = re.compile(
    r"(?:debug_)?assert(?:_eq|_ne)?|e?print(?:ln)?|write(?:ln)?|format|panic|vec|dbg"
)
_PLAIN_DECORATORS = {"@staticmethod", "@classmethod", "@abstractmethod", "@abc.abstractmethod"}


@dataclass(frozen=True, slots=True)
class Arguments:
    positional: int
    keywords: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Signature:
    """From `fewest` to `most` positional arguments, not counting a receiver.

    Only Python has `names`, of the positional parameters, and `keywords`, which is None if any will do.
    """

    fewest: int
    most: float
    has_receiver: bool = False
    names: tuple[str, ...] = ()
    keywords: frozenset[str] | None = frozenset()
    required_keywords: frozenset[str] = frozenset()

    def objection(self, given: Arguments) -> str | None:
        """Why the arguments don't fit, as the rest of a sentence that starts with the function's name."""
        if self.keywords is not None and (unknown := given.keywords - self.keywords):
            return f"no longer takes `{min(unknown)}`"
        if (
            lacking := self.required_keywords.union(self.names[given.positional : self.fewest])
            - given.keywords
        ):
            return f"now needs `{min(lacking)}`"
        if given.positional > self.most or (given.positional < self.fewest and not self.names):
            return f"now takes {self.arity}, not {given.positional}"
        return None

    @property
    def summary(self) -> str:
        """Differs when a call has to give something else."""
        return " ".join([self.arity, *self.names[: self.fewest], *sorted(self.required_keywords)])

    @property
    def arity(self) -> str:
        if self.most == math.inf:
            return f"{self.fewest} or more arguments"
        if self.fewest == 0 < self.most:
            return f"at most {count(int(self.most), 'argument')}"
        if self.fewest != self.most:
            return f"{self.fewest} to {self.most} arguments"
        return count(int(self.most), "argument")


def signature_of(definition: Node, language: str) -> Signature | None:
    """None for what isn't a function, or may be called in some other way than it is written."""
    if language == "python":
        return _python_signature(definition)
    function = field(definition, "value") if definition.type == "variable_declarator" else definition
    if function is None:
        return None
    if field(function, "parameter"):  # an arrow function without brackets
        return Signature(0 if language == "javascript" else 1, 1)
    listed = field(function, "parameters")
    if listed is None or definition.type == "preproc_function_def" or listed.has_error:
        return None
    fewest, most, has_receiver = 0, 0, False
    is_open = language == "javascript" and "arguments" in field_text(function, "body")
    for parameter in parts(listed):
        text = text_of(parameter)
        if _RECEIVER.match(text) and language != "go" and language != "c":
            has_receiver = True
        elif text.startswith("...") or parameter.type.startswith("variadic"):
            is_open = True
        elif text != "void":
            most += max(1, len(parameter.children_by_field_name("name"))) if language == "go" else 1
            if parameter.type not in _OPTIONAL and not field(parameter, "value"):
                fewest = most
    if language == "javascript":
        fewest = 0  # leaving arguments out is ordinary there
    return Signature(fewest, math.inf if is_open else most, has_receiver)


def arguments_of(call: Node, language: str) -> Arguments | None:
    """None if they can't be counted."""
    listed = field(call, "arguments")
    if listed is None or listed.type not in ("arguments", "argument_list") or listed.has_error:
        return None
    given = parts(listed)
    kinds = [each.type for each in given]
    if _SPREAD.intersection(kinds) or (language == "go" and kinds == ["call_expression"]):
        return None
    keywords = frozenset(field_text(each, "name") for each in given if each.type == "keyword_argument")
    return Arguments(len(given) - len(keywords), keywords)


def arguments_in_macro(name: Node) -> Arguments | None:
    """Those of a plain call inside one of Rust's own macros, where the parser sees only tokens."""
    before, listed = name.prev_sibling, name.next_sibling
    macro = next((each for each in ancestors(name) if each.type != "token_tree"), name)
    if not (
        listed and text_of(listed).startswith("(") and _STANDARD_MACRO.fullmatch(field_text(macro, "macro"))
    ):
        return None
    tokens = [text_of(each) for each in listed.children[1:-1] if not each.is_extra]
    # A closure's parameters and a type's have commas of their own.
    if text_of(before).endswith((".", "::", "fn")) or {"|", "<"}.intersection(tokens):
        return None
    return Arguments(tokens[:-1].count(",") + 1 if tokens else 0)


def _python_signature(definition: Node) -> Signature | None:
    holder = definition.parent
    decorators = {text_of(each) for each in parts(holder) if each.type == "decorator"}
    if decorators - _PLAIN_DECORATORS:
        return None
    if definition.type == "class_definition":
        methods = {field_text(each, "name"): each for each in parts(field(definition, "body"))}
        is_plain = "__init__" in methods and "__new__" not in methods
        return _python_signature(methods["__init__"]) if is_plain else None
    if definition.type != "function_definition":
        return None
    parameters = parts(field(definition, "parameters"))
    has_receiver = bool(parameters) and re.match(r"(?:self|cls)\b", text_of(parameters[0])) is not None
    names, keywords, required_keywords = [], set(), set()
    fewest, is_open, takes_any, is_past_star = 0, False, False, False
    for parameter in parameters[has_receiver:]:
        text = text_of(parameter)
        name = re.split(r"\W", text, maxsplit=1)[0]
        is_required = parameter.type not in _OPTIONAL
        if text.startswith("**"):
            takes_any = True
        elif text.startswith("*"):
            is_open, is_past_star = text != "*", True
        elif is_past_star:
            keywords.add(name)
            if is_required:
                required_keywords.add(name)
        elif text != "/":
            names.append(name)
            fewest += is_required
    accepted = None if takes_any else frozenset(keywords.union(names))
    most = math.inf if is_open else len(names)
    return Signature(fewest, most, has_receiver, tuple(names), accepted, frozenset(required_keywords))
