import pytest

from explorer.source import reader
from explorer.source.reader import BLOCK, FileSource, buffered


@pytest.fixture
def plain(tmp_path):
    path = tmp_path / "test.log"
    path.write_bytes(bytes(range(251)) * 6000)
    return FileSource(str(path))


@pytest.fixture
def reads(plain, monkeypatch):
    offsets, real = [], plain.read
    monkeypatch.setattr(plain, "read", lambda offset, n: offsets.append(offset) or real(offset, n))
    return offsets


def test_reads_equal_the_files_at_every_edge(plain):
    source = buffered(plain, plain.size)
    for edge in (5, BLOCK, 2 * BLOCK, plain.size, 50 * BLOCK):
        for offset in range(edge - 5, edge + 2):
            for n in (-1, 0, 1, 4, BLOCK, BLOCK + 1):
                assert source.read(offset, n) == plain.read(offset, n)


def test_bytes_past_its_size_are_not_seen(plain):
    source = buffered(plain, 100)
    assert source.read(90, 50) == plain.read(90, 10)
    assert source.read(100, 50) == b""


def test_nearby_reads_share_one_read(plain, reads):
    source = buffered(plain, plain.size)
    assert [source.read(offset, 1)[0] for offset in (901, 3, 505)] == [901 % 251, 3, 505 % 251]
    assert reads == [0]


def test_text_that_was_scanned_is_not_read_again(plain, reads):
    source = buffered(plain, plain.size)
    for start in (7, 3 * BLOCK):
        source.read(start, 3 * BLOCK)
    assert [source.read(offset, 1)[0] for offset in (2 * BLOCK, 5 * BLOCK)] == [2 * BLOCK % 251, 5 * BLOCK % 251]
    assert reads == [number * BLOCK for number in range(6)]


@pytest.mark.parametrize("kept", [3, 16])
def test_the_block_least_recently_used_makes_room(plain, reads, monkeypatch, kept):
    monkeypatch.setattr(reader, "KEPT_BLOCKS", kept)
    source = buffered(plain, plain.size)
    for number in (*range(kept), 0, kept, 0, 1):
        source.read(number * BLOCK, 1)
    assert reads == [number * BLOCK for number in (*range(kept + 1), 1)]
