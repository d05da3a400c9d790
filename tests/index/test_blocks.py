from explorer.index.blocks import BLOCK, BlockSource
from explorer.source.reader import FileSource


def test_reads_equal_the_files_at_every_edge(tmp_path):
    path = tmp_path / "test.log"
    path.write_bytes(bytes(range(251)) * 600)
    plain = FileSource(str(path))
    blocks = BlockSource(plain)
    assert blocks.size == plain.size > 2 * BLOCK
    for edge in (5, BLOCK, 2 * BLOCK, plain.size, 5 * BLOCK):
        for offset in range(edge - 5, edge + 2):
            for n in (-1, 0, 1, 4, BLOCK, BLOCK + 1):
                assert blocks.read(offset, n) == plain.read(offset, n)


def test_nearby_reads_share_one_read(tmp_path, monkeypatch):
    path = tmp_path / "test.log"
    path.write_bytes(b"0123456789" * 100)
    plain, reads = FileSource(str(path)), []
    real = plain.read
    monkeypatch.setattr(plain, "read", lambda offset, n: reads.append(offset) or real(offset, n))
    blocks = BlockSource(plain)
    assert [blocks.read(offset, 2) for offset in (901, 3, 505)] == [b"12", b"34", b"56"]
    assert reads == [0]
