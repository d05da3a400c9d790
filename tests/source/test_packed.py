import bz2
import errno
import gzip
import io
import lzma
import os
import random
import tarfile
import zipfile
from pathlib import Path

import pytest
import zstandard

from explorer.errors import ExploreError
from explorer.source import frames, unpack
from explorer.source.reader import open_source
from tests.source.reading import BINARY, content, entries, listed, log_text, opened, read_all, write_tree

CODECS = {
    "gzip": lambda data: gzip.compress(data, 1),
    "zstd": lambda data: zstandard.ZstdCompressor(write_checksum=True).compress(data),
    "xz": lambda data: lzma.compress(data, preset=0),
    "bzip2": lambda data: bz2.compress(data, 1),
}
every_codec = pytest.mark.parametrize("compress", CODECS.values(), ids=CODECS)
TEXT = log_text(600_000)


def tar(members, format=tarfile.PAX_FORMAT):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w", format=format) as archive:
        for name, data in members:
            info = tarfile.TarInfo(name)
            if isinstance(data, bytes):
                info.size = len(data)
                archive.addfile(info, io.BytesIO(data))
            else:
                info.type, info.linkname = data
                archive.addfile(info)
    return output.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", method) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return output.getvalue()


@pytest.fixture
def saved(tmp_path):
    return lambda data: write_tree(tmp_path, {"input": data}) / "input"


def cached_files():
    return [path.name for path in Path(os.environ["EXPLORE_CACHE_DIR"]).glob("*/*")]


@every_codec
def test_members_end_to_end_are_one_file(saved, compress):
    [entry] = listed(saved(compress(TEXT) + compress(b"") + compress(b"the end") + bytes(8)))
    assert (content(entry), entry.warning) == (TEXT + b"the end", None)


@every_codec
def test_an_empty_compressed_file_is_an_ordinary_entry(saved, compress):
    assert read_all(saved(compress(b""))) == {"": b""}


def test_any_range_reads_the_same_as_the_original(saved):
    text = TEXT * 10
    source = open_source(listed(saved(CODECS["zstd"](text)))[0].location)
    numbers = random.Random(1)
    ranges = [(numbers.randrange(len(text)), numbers.randrange(3 << 20)) for _ in range(20)]
    assert source.size == len(text)
    for offset, n in [*ranges, (frames.FRAME_SIZE - 1, 2), (len(text), 5), (0, 0)]:
        assert source.read(offset, n) == text[offset : offset + n]


@every_codec
def test_a_truncated_file_keeps_its_start(saved, compress):
    data = compress(TEXT)
    [entry] = listed(saved(data[: len(data) * 3 // 4]))
    assert entry.size > len(TEXT) // 2
    assert TEXT.startswith(content(entry))
    assert "cut short" in entry.warning


@every_codec
def test_a_damaged_file_keeps_its_start(saved, compress):
    data = compress(TEXT)
    [entry] = listed(saved(data[:-2000] + b"\xff" * 100 + data[-1900:]))
    assert content(entry).startswith(TEXT[:400_000])
    assert entry.warning


def test_a_file_damaged_from_its_start_is_skipped(saved):
    assert read_all(saved(b"\x1f\x8b\x08" + b"\xff" * 50))[""].startswith("unreadable")


def test_the_copy_is_reused_until_the_original_changes(saved, monkeypatch):
    path = saved(gzip.compress(b"first"))
    first = listed(path)
    with monkeypatch.context() as patch:
        patch.setattr(unpack, "unpack", None)
        assert listed(path) == first
    assert read_all(saved(gzip.compress(b"the second"))) == {"": b"the second"}
    assert sum(name.endswith(".pack") for name in cached_files()) == 1


def test_a_truncated_copy_is_made_again_and_a_damaged_one_is_reported(saved):
    path = saved(gzip.compress(TEXT, 1))
    pack = Path(listed(path)[0].location.path)
    data = pack.read_bytes()
    pack.write_bytes(data[:100])
    assert read_all(path) == {"": TEXT}
    pack.write_bytes(data[:5000] + bytes(9) + data[5009:])
    with pytest.raises(ExploreError, match="cache clear"):
        read_all(path)


def test_a_full_disk_is_one_error_and_leaves_nothing(saved, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(frames.FrameWriter, "add", full)
    with pytest.raises(ExploreError, match=r"No space left on device.*EXPLORE_CACHE_DIR"):
        read_all(saved(gzip.compress(b"text")))
    assert cached_files() == ["label"]


def test_unpacking_reports_progress_and_can_be_cancelled(saved):
    path = saved(gzip.compress(TEXT * 4, 1))
    reports = []
    with opened(path) as source:
        assert source.entries(lambda *report: reports.append(report), lambda: len(reports) > 2) == []
        assert not any(name.endswith(".pack") for name in cached_files())
        assert content(entries(source, lambda *report: reports.append(report))[0]) == TEXT * 4
    assert reports[-1] == ("Unpacking", path.stat().st_size, path.stat().st_size)


MEMBERS = [("./d/a.log", b"a"), ("b.log.gz", gzip.compress(b"b")), ("empty", b""), ("core", BINARY), (".git/x", b"x")]
EXPECTED = {"b.log.gz": b"b", "core": "binary", "d/a.log": b"a", "empty": b""}


@pytest.mark.parametrize("compress", [bytes, *CODECS.values()], ids=["plain", *CODECS])
def test_a_tar_opens(saved, compress):
    assert read_all(saved(compress(tar(MEMBERS)))) == EXPECTED


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_opens(saved, method):
    found = listed(saved(zipped([*MEMBERS, ("d/", b""), ("z.log", TEXT[:99_000])], method)))
    assert [content(entry) for entry in found] == [*EXPECTED.values(), TEXT[:99_000]]
    assert not any(entry.warning for entry in found)


@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_long_names_in_every_tar_format(saved, format):
    name = "földer/" * 18 + "test.log"
    assert read_all(saved(tar([(name, b"x"), ("next", b"y")], format))) == {name: b"x", "next": b"y"}


def test_archives_nest_and_open_inside_a_folder(tmp_path):
    inner = zipped([("t.tgz", gzip.compress(tar([("a.log", b"a")])))])
    write_tree(tmp_path, {"ci.zip": zipped([("outputs.zip", inner), ("none.zip", zipped([]))])})
    assert read_all(tmp_path) == {"ci.zip/none.zip": "an empty archive", "ci.zip/outputs.zip/t.tgz/a.log": b"a"}


def test_member_names_and_links_never_touch_the_file_system(saved, tmp_path):
    link = ("out", (tarfile.SYMTYPE, str(tmp_path)))
    hard = ("hard", (tarfile.LNKTYPE, "../../up"))
    members = [("../../up", b"1"), (f"{tmp_path}/absolute", b"2"), link, ("out/x", b"3"), ("out/x", b"4"), hard]
    found = read_all(saved(tar(members)))
    assert found.pop(f"{tmp_path}/absolute".lstrip("/")) == b"2"
    assert found.pop("out") == "a broken link: what it points to is not in the archive"
    assert found == {"../../up": b"1", "hard": b"1", "out/x": b"3", "out/x~2": b"4"}
    assert [path.name for path in tmp_path.iterdir()] == ["input"]
    assert not (tmp_path.parent / "up").exists()


@pytest.mark.parametrize("cut", [1024, 1100, 50_000])
def test_a_truncated_tar_keeps_what_is_there_and_says_so(saved, cut):
    found = read_all(saved(tar([("a", b"whole"), ("b", TEXT)])[:cut]))
    assert found.pop("").endswith("it is cut short")
    assert found == ({"a": b"whole", "b": TEXT[: cut - 1536]} if cut > 1536 else {"a": b"whole"})


def test_a_damaged_zip_is_reported(saved):
    data = zipped([("a", b"one"), ("b", b"two")], zipfile.ZIP_STORED)
    assert read_all(saved(data[:-30])) == {
        "": "unreadable after b: its zip directory is missing or damaged",
        "a": b"one",
        "b": b"two",
    }
    first, second = listed(saved(data.replace(b"one", b"0ne")))
    assert "checksum" in first.warning
    assert (content(second), second.warning) == (b"two", None)


@pytest.mark.parametrize("streamed", [False, True])
def test_a_truncated_zip_keeps_what_is_there(saved, streamed):
    class Unseekable(io.BytesIO):  # makes zipfile put each member's size after its data, as CI services do
        seek = property()

    output = Unseekable() if streamed else io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in [("d/", b""), ("a", b"whole"), ("b", BINARY * 50), ("c", TEXT)]:
            archive.writestr(name, data)
    assert bool(archive.infolist()[1].flag_bits & 8) == streamed
    loss, whole, binary, cut = listed(saved(output.getvalue()[:100_000]))
    assert ("zip directory" in loss.skipped, content(whole), binary.skipped) == (True, b"whole", "binary")
    assert cut.size > 100_000
    assert TEXT.startswith(content(cut))
    assert "cut short" in cut.warning


def test_bombs_meet_the_limits(saved, monkeypatch):
    monkeypatch.setattr(unpack, "FREE_BYTES", 0)
    monkeypatch.setattr(unpack, "MOST_MEMBERS", 2)
    [entry] = listed(saved(gzip.compress(gzip.compress(b"a\n" * 10_000_000))))
    assert entry.size < 1_000_000
    assert "the limit" in entry.warning
    assert "more than 2 members" in read_all(saved(zipped([(name, b"x") for name in "abc"])))[""]
    data = b"x"
    for _ in range(unpack.DEEPEST_NESTING + 1):
        data = gzip.compress(data)
    assert "layers deep" in read_all(saved(data))[""]


@pytest.mark.parametrize("seed", range(4))
def test_mangled_archives_give_entries_and_never_an_exception(saved, seed):
    numbers = random.Random(seed)
    members = [("a.log", TEXT[:900]), ("long" * 40, gzip.compress(TEXT[:500]))]
    samples = [tar(members), zipped(members), zipped(members, zipfile.ZIP_LZMA)]
    samples += [compress(samples[0]) for compress in CODECS.values()]
    for sample in samples * 10:
        data = bytearray(sample)
        for _ in range(numbers.randrange(1, 6)):
            data[numbers.randrange(len(data))] = numbers.choice([0, 255, numbers.randrange(256)])
        assert read_all(saved(data))
