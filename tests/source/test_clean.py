import json
import random
from itertools import groupby

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.runners.registry import signs
from explorer.source.clean import excerpt, window
from explorer.source.dialect import Dialect, is_noise, sniff
from explorer.source.wrapper_patterns import ISO_STAMP
from explorer.text import decode
from tests.source.wrappers import LOG, STAMP, WRAPPERS, Memory, github, loaded, prefixed
from tests.support import CASES


def whole(data):
    source, dialect = loaded(data)
    return window(source, dialect, 0, source.size)


def text_of(data, stream=""):
    source, dialect = loaded(data)
    return excerpt(source, dialect, (0, source.size), stream)


def case(name):
    return next((CASES / "written" / name / "log").iterdir()).read_bytes()


def tag_at(clean, at):
    return next((tag for start, tag in reversed(list(zip(*clean.streams, strict=False))) if start <= at), "")


@pytest.mark.parametrize("name", WRAPPERS)
def test_each_wrapper_comes_off(name):
    data = WRAPPERS[name](LOG)
    assert whole(data).text.decode() == LOG
    assert text_of(data) == LOG


@pytest.mark.parametrize("name", WRAPPERS)
def test_offsets_lead_to_the_same_character_and_back(name):
    source, dialect = loaded(WRAPPERS[name](LOG))
    clean = window(source, dialect, 0, source.size)
    for at, byte in enumerate(clean.text):
        if chr(byte).isascii() and chr(byte).isalnum():
            raw = clean.to_raw(at)
            assert source.read(raw, 2).decode(dialect.encoding, "replace")[0] == chr(byte)
            assert clean.to_clean(raw) == at
    forth = [clean.to_clean(raw) for raw in range(source.size + 1)]
    assert forth == sorted(forth)
    assert (clean.begin, clean.end) == (0, len(clean.text))


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_place_reads_the_same_in_every_window(name):
    source, dialect = loaded(WRAPPERS[name](LOG * 400))
    everything, chance = window(source, dialect, 0, source.size), random.Random(name)
    for _ in range(6):
        start = chance.randrange(source.size)
        end = start + chance.choice((1, 50, 5000))
        part = window(source, dialect, start, end)
        begin = everything.to_clean(start)
        assert part.text[part.begin : part.end] == everything.text[begin : everything.to_clean(end)]
        for step in range(0, part.end - part.begin, 97):
            assert part.to_raw(part.begin + step) == everything.to_raw(begin + step)
            assert tag_at(part, part.begin + step) == tag_at(everything, begin + step)
        assert excerpt(source, dialect, (start, end)) == decode(part.text[part.begin : part.end])


FRAGMENTS = st.sampled_from(
    [
        *(
            b"\n",
            b"\n",
            b"\r",
            b"\0",
            b"\xe9",
            b"\x1b[",
            b"31m",
            b"\x1b]0;",
            b"\x07",
            b" ",
            b"word",
            b">",
            b"       > ",
        ),
        *(f"\n{STAMP} ".encode(), STAMP.encode(), b"[rank1]:", b"#3 1.5 ", b"2: ", b"(a pid=1) ", b" stdout P "),
        *(b" stderr F ", b" 01O+", b'{"log":"', b'","stream":"stdout"}', b"\\n", b"\\", b'"', b"\\u00e9", b"------"),
    ]
)
DIALECTS = st.builds(
    Dialect,
    encoding=st.just("utf-8"),
    stamp=st.just(""),
    records=st.sampled_from(["", "", "", "cri", "gitlab", "stamped"]),
    json=st.sampled_from(["", "", "", "docker", "strings", "circleci"]),
    field=st.sampled_from(["", "log"]),
    names=st.sampled_from(["", "", "columns", "service"]),
    quotes=st.integers(0, 1),
    inline_stamps=st.sampled_from(["", ISO_STAMP.decode()]),
    spaced_returns=st.booleans(),
)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(FRAGMENTS, max_size=40).map(b"".join), DIALECTS)
def test_any_mixture_is_independent_of_what_lies_far_before(data, dialect):
    padding = b"plain text\n" * 3500
    source = Memory(f"{STAMP} first\n".encode() + padding + data)
    start = source.size - len(data)
    far, near = window(source, dialect, 0, source.size), window(source, dialect, start, source.size)
    begin = far.to_clean(start)
    assert near.text[near.begin :] == far.text[begin:]
    raws = [near.to_raw(at) for at in range(near.begin, near.end)]
    assert raws == [far.to_raw(at) for at in range(begin, far.end)] == sorted(set(raws))
    assert [near.to_clean(raw) for raw in raws] == list(range(near.begin, near.end))


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.binary(max_size=200) | st.lists(FRAGMENTS, max_size=60).map(b"".join), st.sampled_from([b"", b"\xff\xfe"]))
def test_any_bytes_can_be_read(data, start):
    source, dialect = loaded(start + data)
    assert Dialect(*json.loads(json.dumps(dialect))) == dialect
    clean = window(source, dialect, 0, source.size)
    assert b"\r" not in clean.text
    assert clean.to_raw(len(clean.text)) <= source.size
    assert "\0" not in excerpt(source, dialect, (0, source.size))


def test_recorded_logs_lose_nothing_but_colour():
    for path in (CASES / "recorded").glob("*/log/*.log"):
        data = path.read_bytes()
        if b"\x1b" not in data and b"\r" not in data:
            assert text_of(data) == decode(data), path


def test_progress_states_become_lines_and_stray_bytes_are_latin_1():
    text = text_of(case("gtest-cr-progress-bad-bytes"))
    assert "batch 2/3\nbatch 3/3\ntools/calibrate_test.cc:88: Failure" in text
    assert "café" in text


def test_a_split_line_is_joined_across_the_other_stream():
    assert "] PadKernelTest.SymmetricHalf\nW0120 " in text_of(case("k8s-cri-partial-lines"))
    records = [("first ha", "stdout"), ("noise\n", "stderr"), ("lf\n", "stdout"), ("last\n", "stdout")]
    data = "".join(json.dumps({"log": log, "stream": stream}, separators=(",", ":")) + "\n" for log, stream in records)
    assert text_of(data) == "first half\nnoise\nlast\n"


def test_ranks_are_regrouped_and_lose_their_logger():
    data = case("torch-ranks-interleaved")
    text = text_of(data)
    assert text.index("RuntimeError") < text.index("2 / 32") < text.index("line 23") < text.index("3 / 32")
    assert text_of(data, "rank1").startswith('Caught exception: \nTraceback (most recent call last):\n  File "/srv')
    assert "2 / 32" not in text_of(data, "rank1")


def test_separate_log_records_keep_their_logger():
    text = "I0412 17:05:27.002000 881 a.py:6] one\nI0412 17:05:28.002000 881 a.py:6] two\n"
    assert text_of(text) == text


@pytest.mark.parametrize("others", [0, 40])
@pytest.mark.parametrize("prefix", ["2026-03-04 05:06:{s:02},1 - app - ERROR - ", "ERROR:app:", "[ERROR] "])
def test_a_logged_traceback_loses_its_logger(prefix, others):
    report = LOG[LOG.index("Traceback") :] + "x\n" * others
    lines = report.splitlines(True)
    assert text_of(prefixed(prefix)("".join(lines[:5])) + "".join(lines[5:])) == report


def test_a_number_is_a_tag_only_when_asked_for():
    data = "Start 1\n1: one\n2: other\n1: [rank0]:deep\n1: two\ndone\n"
    assert [tag for tag, _ in groupby(whole(data).streams.tags)] == ["", "1", "2", "1 rank0", "1", ""]
    assert text_of(data, "1") == "one\ntwo\ndeep\n"
    assert text_of("a\n1: one\n2: other\nb\n") == "a\n1: one\n2: other\nb\n"


def test_an_excerpt_that_starts_mid_line_knows_its_tag():
    source, dialect = loaded("[rank0]:" + "x" * 9000 + " tail\n[rank1]:other\n[rank0]:more\n")
    assert excerpt(source, dialect, (9009, source.size), "rank0") == "tail\nmore\n"


@pytest.mark.parametrize("wrap", [str, github])
def test_buildkit_repeats_are_dropped(wrap):
    step = "#9 1.0 one\n#9 1.2 FAILED two\n#9 ERROR: exit code: 1\n"
    echo = "------\n > [4/4] RUN pytest:\n1.0 one\n1.2 FAILED two\n------\nERROR: failed to solve\n"
    assert text_of(wrap(step + echo)).count("FAILED two") == 1


def test_buildkit_on_a_terminal_prints_the_only_copy():
    data = " => ERROR [4/4] RUN pytest\n------\n > [4/4] RUN pytest:\n" + prefixed("{n}.25 ")(LOG) + "------\n"
    assert LOG in text_of(data)


def test_stamps_go_from_a_log_that_was_flattened_after_them():
    assert text_of(" ".join(github(LOG).split())) == " ".join(LOG.split())


@pytest.mark.parametrize(
    "document",
    [
        json.dumps({"name": "job", "stdout": LOG * 300, "code": 1}),
        json.dumps({"steps": [{"name": ", a", "output": LOG}]}, indent=2),
        json.dumps([{"message": part, "time": STAMP, "type": "out"} for part in (LOG[:100], LOG[100:])]),
        "TASK [test]\nfatal: [ci]: FAILED! => " + json.dumps({"rc": 1, "stdout": LOG}) + "\n",
    ],
    ids=["one-line", "indented", "circleci", "in-a-plain-line"],
)
def test_a_log_in_json_strings(document):
    assert sniff(document.encode()[:65536], signs()).json
    assert "\n" + LOG in text_of(document)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([{"name": "a\nb", "status": "FAILED"}] * 9, indent=1),
        '{"time": 1, "message": "two\\nlines"}\n' * 9,
        '{"config": "a\\nb"}\n' + LOG,
        LOG + "> only\n> in\n> new\n" + LOG,
        "".join(f"{n}.5 {n}.25\n" for n in range(40)),
        "".join(f"[{n * 7 % 10}.5] x\n" for n in range(40)),
        LOG + "12:00:00 noon\n" + "layer_1 | 0.5\n" * 3,
    ],
)
def test_lookalikes_are_left_alone(text):
    assert sniff(text.encode(), signs()) == Dialect()
    assert text_of(text) == text


def test_a_long_excerpt_says_what_it_leaves_out():
    source, dialect = loaded("head" + "x" * 1000 + "tail")
    assert excerpt(source, dialect, (0, source.size), limit=8) == "head\n[... 1,000 bytes left out ...]\ntail"


@pytest.mark.parametrize("before", range(-12, 3))
@pytest.mark.parametrize("edge", [(1 << 20) - 4096, 1 << 20, 2 << 20])
def test_a_prefix_is_found_wherever_the_slices_of_a_huge_excerpt_meet(edge, before):
    lead = b"x" * (edge + before)
    text = excerpt(Memory(lead + b"\n[rank0]: boom\n" + b"y" * 5000), Dialect(), (0, edge + 6000))
    assert text[len(lead) :].split() == ["y" * 5000, "boom"]


def test_binary_is_told_from_untidy_text():
    texts = [b"", case("gtest-cr-progress-bad-bytes"), LOG.encode("utf-16-be"), b"\0" * 9000 + b"late text\n" * 9]
    assert not any(map(is_noise, [*texts, "prüfung schön\n".encode("latin-1") * 9, "试验\n".encode() * 99]))
    assert all(map(is_noise, [random.Random(1).randbytes(4000), b"\0" * 99, bytes(range(256))]))


@pytest.mark.parametrize("prefix", ["", "[rank3]: ", "       > ", "2026-03-04T05:06:07.1Z "])
@pytest.mark.parametrize("lines", [1, 2, 5])
def test_a_prefix_among_very_long_lines_comes_off(prefix, lines):
    long = "word " * 30_000 + "\n"
    assert whole(f"{long * lines}{prefix}end\n".encode()).text.decode() == f"{long * lines}end\n"
