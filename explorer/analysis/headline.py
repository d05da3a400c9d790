"""One or two sentences on a whole run: where its failures gather, and what separate problems have in common."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from explorer.analysis.problem_facts import Account
from explorer.analysis.subjects import FILLER, is_operator, plain_word, word_set, words_of
from explorer.model.grouped import grouped
from explorer.tables.names import POSITIONAL
from explorer.text import counted, listed, one_line

LEAST_PASSING, RARER = 5, 4
"""A word marks the failing targets when its share of at least so many passing ones is this many times smaller."""
_MOST_NAMES = 300
_KINDS = {
    "machine": ("a fault of the machine", "faults of the machine"),
    "build": ("a build error", "build errors"),
    "step": ("a failed step", "failed steps"),
    "crash": ("a crash", "crashes"),
    "timeout": ("a timeout", "timeouts"),
    "mismatch": ("a mismatch", "mismatches"),
    "exception": ("an exception", "exceptions"),
    "assertion": ("a failed assertion", "failed assertions"),
    "filecheck": ("a FileCheck error", "FileCheck errors"),
    "unknown": ("another problem", "other problems"),
}
_BY_SUBJECT = {"mismatch": "wrong numbers", "unknown": "failures"}
_COMMONPLACE = FILLER | word_set(
    """error exception runtime assert assertion std internal detail execute call get set init new create make handle
    data type tensor array vector string index len length name file module object self void int ptr not found alloc
    buffer compute invoke native core base key item num max min input load store read write from"""
)


class Lead(NamedTuple):
    """A problem, as the headline sees it."""

    account: Account
    kind: str
    distinct: int
    lost: int
    symbols: Sequence[str]
    shared: Sequence[str]
    """The values that all its failures have."""


def _words(name: str) -> dict[str, str]:
    """Return its telling words, each with its spelling."""
    return {
        plain_word(word): word for word in words_of(name) if word not in FILLER and len(word) > 2 and word.isalpha()
    }


def _own_name(target: str) -> str:
    return target.rpartition("/")[2]


def _in_targets(total: int, failing: Mapping[str, int], passing: Sequence[str]) -> str | None:
    sizes: Counter[str] = Counter()
    for target, count in failing.items():
        sizes[_own_name(target)] += count
    weights: Counter[str] = Counter()
    for name in sorted(sizes, key=lambda name: (-sizes[name], name))[:_MOST_NAMES]:
        weights.update(dict.fromkeys(_words(name), sizes[name]))
    others = [_own_name(target).lower() for target in passing]
    for word in sorted(weights, key=lambda word: (-weights[word], word))[:5] if len(others) >= LEAST_PASSING else ():
        spellings = {name: spelling for name in sizes if word in name.lower() and (spelling := _words(name).get(word))}
        count = sum(sizes[name] for name in spellings)
        is_rare = sum(word in name for name in others) * RARER * total < count * len(others)
        if count * 2 > total and len(spellings) > 1 and is_rare:
            return f"{_share(count, total)} in {max(sorted(spellings.values()), key=len)} targets."
    if (
        len(failing) > 1
        and (largest := max(sorted(failing), key=failing.__getitem__))
        and failing[largest] * 3 > total * 2
    ):
        return f"{_share(failing[largest], total)} in {one_line(largest, 120)}."
    return None


def _share(count: int, total: int) -> str:
    return f"All {total:,} failures are" if count == total else f"{count:,} of {total:,} failures are"


def _in_operator(total: int, leads: Sequence[Lead]) -> str | None:
    """Several problems may be in variants of one operator."""
    pairs = [(word, lead) for lead in leads for word in _words(lead.account.subject) if is_operator(word)]
    for word, own in grouped(pairs, lambda pair: pair[0]).items():
        count = sum(lead.distinct for _, lead in own)
        if len(own) > 1 and count * 2 > total:
            return f"{_share(count, total)} in {word} tests, as {len(own)} problems."
    return None


def _one_value(total: int, problems: int, leads: Sequence[Lead]) -> str | None:
    named = (value for value in leads[0].shared if not value.startswith(POSITIONAL))
    shared = [value for value in named if all(value in lead.shared for lead in leads)]
    if not shared or len(leads) < problems:
        return None
    return f"All {total:,} failures have {listed(shared)}, but the log names no passing case to compare with."


def _dominant(total: int, lead: Lead) -> str | None:
    subject, detail, _, _ = lead.account
    what = f"{subject}{' ' if detail.startswith('fails') else ': '}{detail}" if subject else detail
    opening = "" if lead.distinct == total else "Most failures are one problem: "
    return f"{opening}{one_line(what, 200).rstrip('.')}." if lead.distinct * 2 > total else None


def _by_kind(problems: int, leads: Sequence[Lead]) -> str:
    """Tell what kinds of thing broke, so that a lone crash is not missed below many mismatches."""
    kinds = grouped(leads, lambda lead: lead.kind if lead.kind in _KINDS else "unknown")
    clauses = []
    for kind, own in sorted(kinds.items(), key=lambda pair: list(_KINDS).index(pair[0])):
        subjects = [name for name in dict.fromkeys(lead.account.subject for lead in own) if name]
        if kind in _BY_SUBJECT and subjects:
            clauses.append(f"{_BY_SUBJECT[kind]} in {listed([one_line(name, 60) for name in subjects])}")
        else:
            clauses.append(_KINDS[kind][sum(lead.distinct for lead in own) > 1])
    clauses += [counted(problems - len(leads), "smaller problem")] * (problems > len(leads))
    sentence = "; ".join(clauses)
    return f"{sentence[0].upper()}{sentence[1:]}."


def _shared_symbol(leads: Sequence[Lead], names: str) -> str | None:
    """Find a word in the symbols of several problems, such as a library's prefix, that no test or target has."""
    naming: dict[str, dict[int, str]] = {}
    for number, lead in enumerate(leads):
        for symbol in lead.symbols:
            for word in _words(symbol).keys() - _COMMONPLACE:
                naming.setdefault(word, {}).setdefault(number, symbol)
    shared = [word for word, own in naming.items() if len(own) > 1 and not is_operator(word) and word not in names]
    if not shared:
        return None
    word = min(shared, key=lambda word: (-len(naming[word]), min(naming[word]), word))
    symbols = list(dict.fromkeys(naming[word].values()))
    at = symbols[0].lower().find(word)
    spelling = symbols[0][at : at + len(word)] if at >= 0 else word
    return f"{len(naming[word])} problems name {spelling}, in {listed(symbols, 2)}."


def _lost_reports(leads: Sequence[Lead]) -> str | None:
    lead = max(leads, key=lambda lead: lead.lost)
    crash = one_line(lead.account.detail, 120)
    return f"A crash ({crash}) lost the reports of {counted(lead.lost, 'other failure')}." if lead.lost else None


def _shared_form(leads: Sequence[Lead]) -> str | None:
    ragged = [
        lead.account.subject for lead in leads if (rule := lead.account.rule) and rule.exact and "≠ 0" in rule.text
    ]
    subjects = list(dict.fromkeys(filter(None, ragged)))
    return f"Sizes that leave a remainder break {listed(subjects)}." if len(subjects) > 1 else None


def headline(
    total: int, problems: int, leads: Sequence[Lead], failing: Mapping[str, int], passing: Sequence[str]
) -> str:
    """`failing` counts the failures of each target, and `passing` names some of the targets that passed."""
    if not leads:
        return ""
    if leads[0].lost * 2 > total:
        return f"{_lost_reports(leads)} Run the rest without the crashing test to see why they failed."
    gathered = None
    if problems > 1:
        gathered = _one_value(total, problems, leads) or _in_targets(total, failing, passing)
        gathered = gathered or _in_operator(total, leads)
    names = " ".join([*failing, *passing, *(lead.account.subject for lead in leads)]).lower()
    second = _shared_symbol(leads, names) or _lost_reports(leads) or _shared_form(leads)
    first = gathered or _dominant(total, max(leads, key=lambda lead: lead.distinct)) or _by_kind(problems, leads)
    return f"{first} {second}" if second else first
