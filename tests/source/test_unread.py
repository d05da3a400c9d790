"""Whatever is left unread is listed, and where it may have held results, `--check` does not pass."""

import bz2
import gzip
import json
import lzma
import random
import stat
import subprocess
import sys
import tarfile
import zipfile

import pytest

from explorer.cli.main import run
from explorer.source import unpack
from explorer.source.bazel_outputs import WRITTEN_BY_A_TEST
from tests.privileges import unprivileged
from tests.source.reading import BINARY, log_text, write_tree
from tests.source.test_packed import CODECS, tar, zipped
from tests.sshd import loopback_sshd
from tests.terminal.logs import failed, passed, whole_run

EXPLORE = [sys.executable, "-m", "explorer"]
GREEN = whole_run(passed("Ring.Pushes")).encode()
RED = whole_run(passed("Ring.Pops"), failed("Ring.Wraps", "it did not")).encode()
NOISE = random.Random(1).randbytes(70_000)
ROWS = b"".join(b"Pool.Op/size_%d,Pass\n" % size for size in range(8))
JSON_LINES = b"".join(b'{"step": %d, "loss": 0.5}\n' % step for step in range(4000))
SUITE = b'<testsuite><testcase name="a"/><testcase name="b"><failure/></testcase></testsuite>'
STAMPED = b"".join(b"[12:00:%02d] %b\n" % pair for pair in enumerate(RED.splitlines()))


@pytest.fixture
def check(capsys):
    """Return the exit status of `summary --check`, and the summary."""

    def check(*paths):
        status = run(["summary", *map(str, paths), "--check", "--json"])
        return status, json.loads(capsys.readouterr().out)

    return check


@pytest.fixture
def beside_green(tmp_path, check):
    return lambda name, data: check(write_tree(tmp_path / "logs", {"green.log": GREEN, name: data}))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with loopback_sshd(tmp_path_factory.mktemp("sshd")) as server:
        yield server


def encrypted(archive):
    at = archive.index(b"PK\x01\x02") + 8
    return archive[:at] + b"\x01" + archive[at + 1 :]


def nested(data, layers):
    return nested(gzip.compress(data), layers - 1) if layers else data


def zip_link(name):
    link = zipfile.ZipInfo(name)
    link.external_attr = stat.S_IFLNK << 16
    return link


LOSSES = {
    "7z": ("logs", b"7z\xbc\xaf\x27\x1c" + NOISE, "7z is not supported"),
    "lz4 in a tar": ("a.tar", tar([("a", b"\x04\x22\x4d\x18" + NOISE)]), "LZ4 is not supported"),
    "brotli": ("a.log.br", NOISE, "named as a packed file"),
    "lzma": ("a.log.lzma", lzma.compress(log_text(9000), lzma.FORMAT_ALONE), "named as a packed file"),
    "damaged magic": ("a.gz", b"\0" + gzip.compress(log_text(9000))[1:], "named as a packed file"),
    "damaged compression": ("a.gz", gzip.compress(GREEN)[:-8] + bytes(8), "damaged"),
    "cut compression of noise": ("a.gz", gzip.compress(NOISE)[:9000], "cut short"),
    "encrypted": ("a.zip", encrypted(zipped([("a.log", RED)])), "encrypted"),
    "too deep": ("a.gz", nested(RED, 7), "layers deep"),
    "link out of a tar": ("a.tar", tar([("a.log", (tarfile.SYMTYPE, "../b.log"))]), "a broken link"),
    "link out of a zip": ("a.zip", zipped([(zip_link("a.log"), "/b.log")]), "a broken link"),
    "hard link to nothing": ("a.tar", tar([("a.log", (tarfile.LNKTYPE, "b.log"))]), "a broken link"),
    "zeroed log": ("a.log", bytes(5000), "only NUL bytes"),
    "hole before an archive": ("a", bytes(70_000) + gzip.compress(RED), "NUL bytes precede"),
    "list cut in a status": ("a.csv", ROWS + b"Pool.Op/size_9,Fa", "ends inside a row"),
    "list cut before a status": ("a.csv", ROWS + b"Pool.Op/size_9,", "ends inside a row"),
    "list cut in a name": ("a.csv", ROWS + b"Po", "ends inside a row"),
    "list cut in its second row": ("a.csv", b"Pool.Op/a,Pass\nPool.Op/b,Fa", "ends inside a row"),
    "flat list cut": ("a.csv", ROWS.replace(b"\n", b" ") + b"Pool.Op/size_9,Fa", "ends inside a row"),
    "UTF-16 list cut": ("a.csv", (ROWS.decode() + "Pool.Op/b,Fa").encode("utf-16")[:-1], "ends inside a row"),
    "unknown status": ("a.csv", ROWS + b"Sum.Op/a,Broken\n" + ROWS, "is not a status"),
    "row not understood": ("a.csv", ROWS + b"the big pool,FAILED (twice)\n" + ROWS, "may be a failure"),
    "first row not understood": ("a.csv", b"the big pool,FAILED (twice)\n" + ROWS, "may be a failure"),
    "test output amid data": ("a.jsonl", JSON_LINES + RED + JSON_LINES, "test output inside it"),
    "UTF-32": ("a.log", RED.decode().encode("utf-32"), "UTF-32 is not supported"),
    "JUnit cut before its root": ("a.xml", b'<?xml version="1.0"?>\n<testsu', "XML is cut"),
    "cut JUnit": ("a.xml", b'<testsuite><testcase name="a"/><testc', "XML is cut"),
}
HARMLESS = {
    "core dump": ("core", BINARY, "binary"),
    "image named as a log": ("a.log", b"\x89PNG" + NOISE, "binary"),
    "noise": ("weights.bin", NOISE, "binary"),
    "noise named as a log": ("a.log", NOISE, "binary"),
    "zeros": ("zeros.bin", bytes(70_000), "binary"),
    "compressed noise": ("weights.gz", gzip.compress(NOISE), "binary"),
    "empty archive": ("a.zip", zipped([]), "an empty archive"),
    "link within a tar": ("a.tar", tar([("b/l", (tarfile.SYMTYPE, "../c")), ("c/a", GREEN)]), "a link in an archive"),
    "link within a zip": ("a.zip", zipped([(zip_link("l"), "a"), ("a", GREEN)]), "a link in an archive"),
    "device in a tar": ("a.tar", tar([("null", (tarfile.CHRTYPE, ""))]), "a device"),
    "export": ("a.md", b"<!-- explore report -->\n" + RED, "an export of explore"),
}
READ_ALL_THE_SAME = {
    "small hole": ("a", bytes(100) + RED),
    "hole of a head's size": ("a", bytes(65_530) + RED),
    "large hole": ("a", bytes(5 << 20) + RED),
    "hole in the middle": ("a", RED.replace(b"[ RUN      ] Ring.W", bytes(3 << 20) + b"[ RUN      ] Ring.W")),
    "hole before timestamps": ("a", bytes(3 << 20) + STAMPED),
    "hole, compressed": ("a.bz2", bz2.compress(bytes(2 << 20) + RED)),
    "hole in a tar": ("a.tgz", gzip.compress(tar([("a", bytes(70_000) + RED)]))),
    "hole in a zip": ("a.zip", zipped([("a", bytes(70_000) + RED)])),
    "noise before the text": ("a.log", NOISE + b"\n" + RED),
    "noise before the text, compressed": ("a.log.gz", gzip.compress(NOISE + b"\n" + RED)),
    "noise before a console": ("consoleText", NOISE + b"\n" + RED),
    "hole in a list": ("a.csv", b"a.b,Pass\na.c,Skip\na.d,Skip\n" + bytes(3 << 20) + b"a.e,Fail\n"),
    "JUnit under another root": ("a.xml", b"<?xml version='1.0'?><report>%b</report>" % SUITE),
    "JUnit under a long comment": ("a.xml", b"<!--%b-->%b" % (b"x" * 20_000, SUITE)),
    "data before the text": ("a.log", JSON_LINES + RED),
    "a list with the columns of our export": ("a.csv", b"name,status,suite,case,host\na.b,Pass\na.c,Fail\n"),
}


@pytest.mark.parametrize(("name", "data", "said"), LOSSES.values(), ids=LOSSES)
def test_a_loss_is_a_warning_and_fails_the_check(beside_green, name, data, said):
    for _ in "new", "from the cache":
        status, summary = beside_green(name, data)
        assert status == 2
        assert [warning for warning in summary["warnings"] if said in warning and name in warning]


@pytest.mark.parametrize(("name", "data", "reason"), HARMLESS.values(), ids=HARMLESS)
def test_what_holds_no_results_is_listed_and_passes(beside_green, name, data, reason):
    status, summary = beside_green(name, data)
    assert (status, summary["warnings"]) == (0, [])
    assert [file["skipped"] for file in summary["files"] if file["skipped"]] == [reason]


@pytest.mark.parametrize(("name", "data"), READ_ALL_THE_SAME.values(), ids=READ_ALL_THE_SAME)
def test_a_log_that_starts_oddly_is_read(beside_green, name, data):
    status, summary = beside_green(name, data)
    assert (status, summary["warnings"]) == (1, [])
    assert (summary["tests"]["passed"], summary["tests"]["failed"]) == (2, 1)


@pytest.mark.parametrize("form", ["gnu", "posix"])
def test_a_hole_is_read_from_a_sparse_tar(tmp_path, check, form):
    with open(tmp_path / "a.log", "wb") as log:
        log.seek(3 << 20)
        log.write(RED)
    write_tree(tmp_path, {"b.log": GREEN})
    if subprocess.run(["tar", "-S", f"--format={form}", "-cf", "a.tar", "a.log", "b.log"], cwd=tmp_path).returncode:
        pytest.skip("this tar writes no sparse members")
    status, summary = check(tmp_path / "a.tar")
    assert (status, summary["tests"]["passed"], summary["warnings"]) == (1, 2, [])


def test_broken_links_and_closed_files_are_losses(tmp_path):
    logs = write_tree(tmp_path / "logs", {"green.log": GREEN, "closed.log": RED, "closed/a.log": RED})
    (logs / "gone.log").symlink_to("nowhere")
    (logs / "closed.log").chmod(0)
    (logs / "closed").chmod(0)
    done = subprocess.run(
        [*unprivileged().split(), *EXPLORE, "summary", logs, "--check", "--json"], capture_output=True
    )
    assert (done.returncode, len(json.loads(done.stdout)["warnings"])) == (2, 3)


@pytest.mark.parametrize(("limit", "value"), [("MOST_MEMBERS", 1), ("FREE_BYTES", 5000)])
def test_a_limit_on_unpacking_is_a_loss(beside_green, monkeypatch, limit, value):
    monkeypatch.setattr(unpack, "LARGEST_RATIO", 1)
    monkeypatch.setattr(unpack, limit, value)
    status, summary = beside_green("a.zip", zipped([("a.log", GREEN), ("b.log", b"\n" * 900_000 + RED)]))
    assert status == 2
    assert "more than" in summary["warnings"][0]


TWO = [("first.log", GREEN), ("second.log", GREEN)]
PACKS = {
    "a.tar": tar(TWO, tarfile.USTAR_FORMAT)[:2500],  # up to the end of its first closing block
    "a.zip": zipped(TWO),
    "a.tar.gz": gzip.compress(tar(TWO)),
    **{f"a.{suffix}": pack(GREEN) for suffix, pack in zip(["gz", "zst", "xz", "bz2"], CODECS.values(), strict=True)},
}


@pytest.mark.parametrize("name", PACKS)
def test_a_packed_file_cut_anywhere_gives_a_warning(tmp_path, check, name):
    data = PACKS[name]
    cuts = {*range(12), *range(0, len(data), 64), len(data) - 1}
    status, summary = check(write_tree(tmp_path / "logs", {f"{cut}/{name}": data[:cut] for cut in cuts} | {"g": GREEN}))
    assert status  # 1 where a cut falls inside a test, which then reads as crashed
    assert [cut for cut in cuts if not any(f"/{cut}/{name}" in warning for warning in summary["warnings"])] == []


TREE = {
    "p/t/test.log": GREEN,
    "p/t/test.outputs/child.log": RED,
    "p/t/test.outputs/outputs.zip": zipped([("child.log", RED)])[:-9],
    "p/t/test.outputs_manifest/MANIFEST": RED,
    "p/t/test.outputs__outputs.zip": zipped([("child.log", RED)]),
}


@pytest.mark.parametrize("form", ["folder", "archive", "ssh"])
def test_what_a_test_wrote_is_listed_and_read_only_by_name(tmp_path, check, request, monkeypatch, form):
    tree = write_tree(tmp_path / "testlogs", TREE)
    path = tree if form == "folder" else write_tree(tmp_path, {"a.tar": tar(TREE.items())}) / "a.tar"
    if form == "ssh":
        server = request.getfixturevalue("server")
        monkeypatch.setenv("EXPLORE_SSH", server.ssh)
        path = f"box:{tree}"
    status, summary = check(path)
    assert (status, summary["tests"]["passed"], summary["warnings"]) == (0, 1, [])
    assert {file["skipped"] for file in summary["files"] if "outputs" in file["path"]} == {WRITTEN_BY_A_TEST}
    assert check(tree / "p/t/test.outputs")[0] == check(tree, tree / "p/t/test.outputs/child.log")[0] == 1


def test_a_hole_is_read_over_ssh_and_a_listing_that_fails_is_a_loss(tmp_path, check, server, monkeypatch):
    monkeypatch.setenv("EXPLORE_SSH", server.ssh)
    logs = write_tree(tmp_path / "logs", {"green.log": GREEN, "sub/rotated": bytes(2 << 20) + RED})
    assert check(f"box:{logs}")[0] == 1
    monkeypatch.setattr(
        "explorer.source.remote.listing._FIND", 'find . -name green.log -exec sh -c "$S" sh {} + && false'
    )
    status, summary = check(f"box:{logs}")
    assert (status, len(summary["warnings"])) == (2, 1)


def test_a_hole_is_read_from_a_pipe():
    command = [*EXPLORE, "summary", "-", "--check"]
    assert subprocess.run(command, input=bytes(70_000) + RED, capture_output=True).returncode == 1


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_packed_data_appended_to_a_green_log_is_a_loss(tmp_path, check, pack):
    (log := tmp_path / "run.log").write_bytes(GREEN + pack(RED))
    status, summary = check(log)
    assert (status, summary["tests"]["passed"]) == (2, 1)
    assert "packed data follows its text" in summary["warnings"][0]


@pytest.mark.parametrize(("after", "expected"), [(b"", 0), (bytes(300), 0), (RED, 2)])
def test_text_appended_to_a_zip_is_a_loss_and_its_comment_or_padding_is_none(tmp_path, check, after, expected):
    with zipfile.ZipFile(path := tmp_path / "logs.zip", "w") as archive:
        archive.writestr("run.log", GREEN)
        archive.comment = b"the nightly run"
    path.write_bytes(path.read_bytes() + after)
    status, summary = check(path)
    assert (status, summary["tests"]["passed"]) == (expected, 1)
    assert ("follows the end of the zip" in str(summary["warnings"])) == bool(expected)
