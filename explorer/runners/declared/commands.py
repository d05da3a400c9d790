"""A declared runner's rerun commands."""

import re

from explorer.runners.declared.grammar import Command, Grammar, matcher_of
from explorer.runners.declared.messages import lines_in
from explorer.runners.rerun import exactly
from explorer.scan.runner import Subject, Words

_FIELD = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")
_PARTS = {"first": ".+?", "rest": ".+", "most": ".+", "last": ".+?"}
"""A name is split at the first place that fits, as in `{first} {rest}`, or at the last, as in `{most}.{last}`."""
_FORMS = ("", "regex", "escaped", "words")


def command_of(name: str, words: list[str]) -> Command:
    """Raise ValueError with words for the user."""
    literals, parts = _FIELD.split(name)[::2], _FIELD.split(name)[1::2]
    if name and (len(parts) > 2 or len(set(parts)) < len(parts) or not set(parts) <= _PARTS.keys()):
        raise ValueError(f"`name` is text with up to two of {', '.join(_PARTS)}, each in braces")
    for field in filter(None, _FIELD.findall(" ".join(words))):
        if field.partition(":")[0] not in ("name", "context", *parts) or field.partition(":")[2] not in _FORMS:
            raise ValueError(f"{{{field}}} is not a field; there are {', '.join(('name', 'context', *parts))}")
    groups = [f"(?P<{part}>{_PARTS[part]})" for part in parts]
    pattern = "".join(re.escape(literal) + group for literal, group in zip(literals, [*groups, ""], strict=True))
    return Command(pattern if name else ".+", tuple(words))


def rerun(grammar: Grammar, subject: Subject) -> Words | None:
    """Return the first command that fits the test's name, and for whose fields the log gives values."""
    for command in grammar.rerun if subject.test else ():
        if parts := re.fullmatch(command.name, subject.test or ""):
            values = {"name": subject.test, "context": subject.entry, **parts.groupdict()}
            filled = [_filled(word, values, grammar.separator) for word in command.words]
            if all(filled):
                return [word for words in filled for word in words]
    return None


def _filled(word: str, values: dict[str, str | None], separator: str) -> Words:
    def value_of(field: re.Match[str]) -> str:
        if field[1] is None:
            return field[0][0]
        name, _, form = field[1].partition(":")
        value = values[name] or ""
        if form == "regex":  # runners differ in what they put between a test's titles when they filter
            return r"\W+".join(
                exactly(part)[1:-1] for part in (value.split(separator) if separator.strip() else [value])
            )
        return re.sub(r'[\\,\[\]*~"]', r"\\\g<0>", value) if form == "escaped" else value

    if not all(values[field.partition(":")[0]] for field in filter(None, _FIELD.findall(word))):
        return []
    filled = _FIELD.sub(value_of, word)
    if word.endswith(":words}"):
        return filled.split()
    return [] if filled.startswith("-") and word.startswith("{") else [filled]  # a name must not become an option


def context_before(grammar: Grammar, text: bytes, _stream: str) -> bytes | None:
    """Return the last `{context}` that a text gives, such as the file or the program whose tests follow."""
    rules = [
        rule for rule in (*grammar.rules, *grammar.contexts) if any(piece.value == "context" for piece in rule.pieces)
    ]
    spans = [line.fields["context"] for line in lines_in(matcher_of(grammar), rules, text) if "context" in line.fields]
    return text[slice(*max(spans))] if spans else None
