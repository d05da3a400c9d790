import pytest

from explorer.source.blocks import BlockSource
from explorer.source.reader import FileSource, Snapshot

BLOCK = 1000


@pytest.fixture
def plain(tmp_path):
    path = tmp_path / "test.log"
    path.write_bytes(bytes(range(251)) * 90)
    return FileSource(str(path))


def in_blocks(plain, kept, reads):
    def block(number):
        reads.append(number)
        return plain.read(number * BLOCK, BLOCK)

    return BlockSource(plain.close, plain.size, block, BLOCK, kept)


def test_reads_equal_the_files_at_every_edge(plain):
    for source in (in_blocks(plain, 4, []), Snapshot(plain, plain.size)):
        for edge in (5, BLOCK, 2 * BLOCK, plain.size, 50 * BLOCK):
            for offset in range(edge - 5, edge + 2):
                for n in (-1, 0, 1, 4, BLOCK, BLOCK + 1):
                    assert source.read(offset, n) == plain.read(offset, n)


def test_bytes_past_a_snapshots_size_are_not_seen(plain):
    source = Snapshot(plain, 100)
    assert source.read(90, 50) == plain.read(90, 10)
    assert source.read(100, 50) == b""


def test_nearby_reads_share_one_read(plain):
    source = in_blocks(plain, 4, reads := [])
    assert [source.read(offset, 1)[0] for offset in (901, 3, 505)] == [901 % 251, 3, 505 % 251]
    assert reads == [0]


@pytest.mark.parametrize("kept", [3, 16])
def test_the_block_least_recently_used_makes_room(plain, kept):
    source = in_blocks(plain, kept, reads := [])
    for number in (*range(kept), 0, kept, 0, 1):
        source.read(number * BLOCK, 1)
    assert reads == [*range(kept + 1), 1]
