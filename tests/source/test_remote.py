import gzip
import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from explorer.errors import ExploreError
from explorer.source.remote.address import parse_address
from tests.privileges import unprivileged
from tests.source.reading import BINARY, content, contents, entries, eventually, log_text, opened, read_all, write_tree
from tests.sshd import loopback_sshd

TEXT = log_text(2_000_000)

# Stands between ssh and the product: counts the bytes that arrive, and breaks the link after a number of them.
METER = """
import os, subprocess, sys
count, limit, *command = sys.argv[1:]
ssh = subprocess.Popen(command, stdout=subprocess.PIPE)
with open(count, "wb", buffering=0) as copy:
    while data := os.read(ssh.stdout.fileno(), 4096):
        if copy.tell() > int(limit):
            ssh.kill()
            sys.exit("client_loop: send disconnect: Broken pipe")
        copy.write(data)
        os.write(1, data)
"""

# Takes only the flags of the BSDs' stat, and answers through GNU's.
BSD_STAT = """#!/bin/sh
[ "$1 $2" = "-L -f" ] || exit 1
format=$(printf %s "$3" | {sed} 's/%z/%s/; s/%Fm/%.9Y/; s/%Fc/%.9Z/; s/%N/%n/'); shift 3
exec {stat} -L -c "$format" "$@"
"""


@pytest.fixture(scope="module")
def running_server(tmp_path_factory):
    with loopback_sshd(tmp_path_factory.mktemp("sshd")) as server:
        yield server


@pytest.fixture
def server(running_server, monkeypatch):
    monkeypatch.setenv("EXPLORE_SSH", running_server.ssh)
    return running_server


@pytest.fixture
def metered(server, tmp_path_factory, monkeypatch):
    """Return a function that reads an argument and also tells how many bytes crossed the link."""
    folder = tmp_path_factory.mktemp("meter")
    (folder / "meter.py").write_text(METER)

    def read(argument, limit=10**9):
        monkeypatch.setenv("EXPLORE_SSH", f"{sys.executable} {folder}/meter.py {folder}/count {limit} {server.ssh}")
        return read_all(argument), (folder / "count").stat().st_size

    return read


def awkward_tree(tmp_path):
    files = {"a.log": b"a", "empty": b"", "d/b.gz": gzip.compress(b"b"), "core": BINARY, ".git/HEAD": b"x"}
    names = ["it's $(touch pwned) `id` *", 'line\nfeed\n/"q"\\n\n', "-rf", "%s%n", os.fsdecode(b"caf\xe9")]
    logs = write_tree(tmp_path / "logs", files | {name: os.fsencode(name) for name in names})
    write_tree(tmp_path, {"out/testlogs/c.log": b"c", "out/e.log": b"e", "lone.log": b"lone"})
    links = {"bazel-out": "../out", "bazel-testlogs": "../out/testlogs", "d/loop": "..", "up": "..", "again": "a.log"}
    for name, target in {**links, "lone": "../lone.log", "null": os.devnull}.items():
        (logs / name).symlink_to(target)
    os.mkfifo(logs / "fifo")
    return logs


def test_a_remote_folder_reads_the_same_as_a_local_one(server, tmp_path):
    logs = awkward_tree(tmp_path)
    assert list(read_all(f"box:{logs}").items()) == list(read_all(logs).items())


@pytest.mark.parametrize("flavour", ["posix", "bsd", "busybox"])
def test_a_far_side_with_other_tools(server, tmp_path, monkeypatch, flavour):
    tools = tmp_path / "bin"
    tools.mkdir()
    names = ["sh", "find", "cat", "dd", "tail", "cksum"]
    if flavour == "busybox" and not shutil.which("busybox"):
        pytest.skip("BusyBox is not installed")
    for name in [*names, "stat", "gzip"] if flavour == "busybox" else names:
        (tools / name).symlink_to(shutil.which("busybox" if flavour == "busybox" else name))
    if flavour == "bsd":
        if sys.platform != "linux":
            pytest.skip("the imitation of BSD stat needs GNU stat")
        (tools / "stat").write_text(BSD_STAT.format(sed=shutil.which("sed"), stat=shutil.which("stat")))
        (tools / "stat").chmod(0o755)
    monkeypatch.setenv("EXPLORE_SSH", f"""sh -c 'exec {server.ssh} box "PATH={tools}; exec sh"' sh""")
    logs = awkward_tree(tmp_path)
    assert read_all(f"box:{logs}") == read_all(logs)
    write_tree(logs, {"a.log": b"a grew", "-rf": b"new"})
    assert read_all(f"box:{logs}") == read_all(logs)
    if flavour != "busybox":  # its shell needs no PATH
        (tools / "find").unlink()
        with pytest.raises(ExploreError, match="did not run there"):
            read_all(f"box:{logs}")


@pytest.mark.parametrize("name", ["a b", 'it\'s "so"', "$(touch ~/pwned)`touch ~/pwned`;*", "-n\n"])
def test_a_hostile_path_stays_text(server, name):
    write_tree(server.home, {name: b"text"})
    assert read_all(f"box:~/{name}") == {"": b"text"}
    assert not (server.home / "pwned").exists()


def test_what_cannot_be_read_there_is_skipped_with_the_reason(server, tmp_path, monkeypatch):
    write_tree(tmp_path, {"open.log": b"a", "secret.log": b"b", "large.log": TEXT, "shut/c.log": b"c"})
    for name in ("secret.log", "large.log", "shut"):
        (tmp_path / name).chmod(0)
    monkeypatch.setenv("EXPLORE_SSH", f"""sh -c 'exec {server.ssh} box "exec {unprivileged()} sh"' sh""")
    assert read_all(f"box:{tmp_path}") == {
        "large.log": "unreadable on box",
        "open.log": b"a",
        "secret.log": "unreadable on box",
        "shut": "unreadable: Permission denied",
    }


def test_login_scripts_may_print(server, tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLORE_SSH", f"""sh -c 'echo Welcome; exec {server.ssh} "$@"' sh""")
    assert read_all(f"box:{write_tree(tmp_path, {'a': b'a'})}") == {"a": b"a"}


def test_a_second_run_fetches_only_what_changed(metered, tmp_path):
    write_tree(tmp_path, {"big.log": TEXT, "core": BINARY * 200 + os.urandom(3_000_000), "gone.log": b"x"})
    found, sent = metered(f"box:{tmp_path}")
    assert found == {"big.log": TEXT, "core": "binary", "gone.log": b"x"}
    assert 100_000 < sent < len(TEXT) / 2
    again, sent = metered(f"box:{tmp_path}")
    assert (again, sent < 2000) == (found, True)
    (tmp_path / "gone.log").unlink()
    with open(tmp_path / "big.log", "ab") as log:
        log.write(b"more")
    found, sent = metered(f"box:{tmp_path}")
    assert (found, sent < 50_000) == ({"big.log": TEXT + b"more", "core": "binary"}, True)
    assert len(list(Path(os.environ["EXPLORE_CACHE_DIR"]).glob("*/*.copy"))) == 1


def test_a_rewritten_file_is_not_taken_for_one_that_grew(server, tmp_path):
    text = TEXT[:200_000]
    for version in [text, b"X" + text[1:] + b"1", b"X" + text[1:-5] + b"another end", b"short", b"SHORT"]:
        write_tree(tmp_path, {"a.log": version})
        assert read_all(f"box:{tmp_path}/a.log") == {"": version}


def test_a_broken_link_gives_the_reason_and_keeps_no_partial_file(metered, tmp_path):
    write_tree(tmp_path, {"big.log": TEXT})
    with pytest.raises(ExploreError, match="box: client_loop: send disconnect: Broken pipe"):
        metered(f"box:{tmp_path}", limit=300_000)
    assert [path.name for path in Path(os.environ["EXPLORE_CACHE_DIR"]).glob("*/*")] == ["label"]
    assert metered(f"box:{tmp_path}")[0] == {"big.log": TEXT}


def test_progress_counts_up_to_the_total(server, tmp_path):
    reports = []
    with opened(f"box:{write_tree(tmp_path, {'big.log': TEXT})}") as source:
        entries(source, lambda *report: reports.append(report))
    assert reports[-1] == ("Fetching from box", len(TEXT), len(TEXT))
    assert any(0 < done < len(TEXT) for _, done, _ in reports)


def test_each_host_is_logged_in_to_once(server, tmp_path):
    write_tree(tmp_path, {"a": b"a", "b": b"b"})
    before = server.logins()
    with ExitStack() as stack:
        sources = [stack.enter_context(opened(f"{host}:{tmp_path}/{n}")) for host in ("box", "other") for n in "ab"]
        for source in sources:
            source.connect()
        assert [content(entries(source)[0]) for source in sources] == [b"a", b"b", b"a", b"b"]
    assert server.logins() - before == 2


def test_following_sees_growth_and_outlives_the_connection(server, tmp_path):
    prefix = f"box:{write_tree(tmp_path, {'a.log': b'one'})}"
    with opened(prefix, follow=True) as source:
        assert contents(source, prefix) == {"a.log": b"one"}
        write_tree(tmp_path, {"a.log": b"one two", "b.log": b"new"})
        eventually(lambda: contents(source, prefix) == {"a.log": b"one two", "b.log": b"new"})
        source._session._process.kill()
        eventually(lambda: any("no longer followed" in (entry.warning or "") for entry in entries(source)))
        assert contents(source, prefix) == {"a.log": b"one two", "b.log": b"new"}


@pytest.mark.parametrize(
    ("argument", "message"),
    [("stranger:x", "Permission denied"), ("refusing:x", "Connection refused"), ("box:~/absent", "No such file")],
)
def test_failures_give_the_reason(server, argument, message):
    with pytest.raises(ExploreError, match=message) as caught:
        read_all(argument)
    assert "\n" not in str(caught.value)


def test_a_missing_ssh_is_named(monkeypatch):
    monkeypatch.setenv("EXPLORE_SSH", "/absent/ssh")
    with pytest.raises(ExploreError, match="cannot run /absent/ssh"):
        read_all("box:x")


@pytest.mark.parametrize("argument", ["-oProxyCommand=x:y", "me@-host:y", "a;b:c", "$(x)@h:c", "https://box/log"])
def test_what_is_no_host_is_refused(argument):
    with pytest.raises(ExploreError):
        parse_address(argument)


def test_addresses_split_as_with_scp():
    assert parse_address("me@build-1.lan:logs/a:b") == ("me@build-1.lan", "logs/a:b")
    assert parse_address("me@[::1]:-x").word == "./-x"
    assert parse_address("box:").word == "./"


def test_a_local_path_wins(tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLORE_SSH", "/absent/ssh")
    monkeypatch.chdir(write_tree(tmp_path, {"box:a.log": b"local"}))
    assert read_all("box:a.log") == {"": b"local"}
    with pytest.raises(ExploreError, match="No such file"):
        read_all("./box:b.log")
