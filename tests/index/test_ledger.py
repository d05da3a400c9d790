import pytest

from explorer.index.ledger import Block, IndexedAttempt
from explorer.model.runs import Case, Failure, Group, LogFile, packed

FAR = 5 << 40


def attempt(span=(0, 0)):
    return IndexedAttempt(LogFile("log", FAR), 1, "gtest", span)


@pytest.mark.parametrize("span", [(0, 0), (7, 7), (3, FAR), (FAR, FAR + 9)])
def test_packed_offsets_come_back_at_any_size(span):
    own, group = attempt(span), Group("g", "title", "unknown", "reason")
    numbers = packed([span, (1, 2)], 2**32 - 1, FAR)
    failure = Failure(15, "A.b", "failed", own, "gtest", "", "", None, numbers, group, Case([]))
    assert own.span == span
    assert (failure.spans, failure.digest, failure.ordinal) == ((span, (1, 2)), 2**32 - 1, FAR)


@pytest.mark.parametrize("first", [(1, 0, 5), (10**9, 5, 2**24 - 1), (2, 9, 2**24), (3, 2**33, 2**35)])
def test_blocks_come_back_whether_or_not_they_fit_one_number(first):
    own = attempt()
    own.add_block("first part", first)
    assert own.blocks == [Block("first part", *first)]
    own.add_block("second part", (4, 0, 30))
    assert own.blocks == [Block("first part", *first), Block("second part", 4, 0, 30)]
