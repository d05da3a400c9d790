import re
import subprocess
import sys

import pytest

from explorer.evidence.symptom import sketch
from explorer.evidence.traces import read_traces
from tests.evidence.texts import flat, stack, traceback

both_forms = pytest.mark.parametrize("form", [str, flat], ids=["intact", "flat"])


def places(text):
    return [(t.error, t.link, t.frames[0].line if t.frames else None) for t in read_traces(text)]


def run_python(tmp_path, source):
    (tmp_path / "job.py").write_text(source)
    return subprocess.run([sys.executable, "job.py"], cwd=tmp_path, capture_output=True, text=True).stderr


@both_forms
def test_a_chain_is_read_in_printed_order(tmp_path, form):
    source = (
        "try:\n try: {}['k']\n except KeyError as e: raise OSError('a: b') from e\nexcept OSError:\n raise EOFError"
    )
    assert places(form(run_python(tmp_path, source))) == [
        ("KeyError", None, 2),
        ("OSError", "cause", 3),
        ("EOFError", "context", 5),
    ]


@both_forms
def test_a_cause_that_was_never_raised_has_no_frames(tmp_path, form):
    text = run_python(tmp_path, "raise ValueError('outer') from OSError('inner')")
    assert places(form(text)) == [("OSError", None, None), ("ValueError", "cause", 1)]


@both_forms
@pytest.mark.skipif(sys.version_info < (3, 11), reason="exception groups came with Python 3.11")
def test_nested_groups(tmp_path, form):
    source = "try: 1/0\nexcept Exception as e: z = e\nraise ExceptionGroup('a', [ExceptionGroup('b', [z]), OSError(2)])"
    text = form(run_python(tmp_path, source))
    assert places(text) == [
        ("ExceptionGroup", None, 3),
        ("ExceptionGroup", "member", None),
        ("ZeroDivisionError", "member", 1),
        ("OSError", "member", None),
    ]
    assert sketch(text, "error").title == "ZeroDivisionError: division by zero"


@both_forms
def test_a_syntax_error_has_no_header(tmp_path, form):
    (trace,) = read_traces(form(run_python(tmp_path, "\ndef f(:")))
    assert (trace.error, trace.frames[0].line, trace.frames[0].code) == ("SyntaxError", 2, "def f(:")


@both_forms
@pytest.mark.parametrize(
    ("code", "last", "error"),
    [
        ('raise Odd("saw KeyError: 1")', "pkg.Odd: saw KeyError: 1", "pkg.Odd"),
        ("x = f()  # Note: don't", "ValueError: it's bad", "ValueError"),
        ("if mode is Fast:", "Broken: no", "Broken"),
        ("raise StopIteration", "StopIteration", "StopIteration"),
        ("raise Halt", "Halt", "Halt"),
        ("raise", "socket.timeout: timed out", "socket.timeout"),
        ("result: Outcome | None = call(", "TypeError: no", "TypeError"),
    ],
)
def test_source_code_is_not_taken_for_the_exception(form, code, last, error):
    (trace,) = read_traces(form(traceback(last, code)))
    assert (trace.error, trace.frames[0].code) == (error, flat(code))


def test_a_copy_that_lost_its_angle_brackets():
    text = traceback("ImportError: no", "from a import b", function="<module>").replace(
        "\nImportError",
        '\n File "<frozen x>", line 3, in <module>\n File "/b.py", line 4, in <module>\n main()\nImportError',
    )
    (trace,) = read_traces(flat(re.sub("<.*?>", "", text)))
    assert [(f.file, f.line, f.function, f.code) for f in trace.frames] == [
        ("/b.py", 4, None, "main()"),
        (None, 3, None, None),
        ("/srv/job.py", 7, None, "from a import b"),
    ]


@both_forms
@pytest.mark.parametrize(
    "quote", ["Detected at node 'n' defined at (most recent call last):", "Original Traceback (most recent call last):"]
)
def test_a_stack_inside_a_message_is_no_trace(form, quote):
    text = traceback(f'OpError: failed\n{quote}\n  File "/m.py", line 99, in build\n    op()\nKeyError: 3')
    assert places(form(text)) == [("OpError", None, 7)]


@both_forms
def test_a_traceback_cut_at_either_end_keeps_its_frames(form):
    whole = traceback("KeyError: 1")
    assert places(form(whole.partition("\n")[2])) == [("KeyError", None, 7)]
    assert places(form(whole.partition("KeyError")[0])) == [(None, None, 7)]


SUITE = """\
import logging, pytest
def inner(key):
    return {}[key]
def middle(key):
    return inner(key)
def test_chain():
    try:
        middle("a")
    except KeyError as error:
        raise RuntimeError("cannot load") from error
def test_logged():
    try:
        inner("logged")
    except KeyError:
        logging.exception("ignored")
    size = 3
    assert size > 4, "too small"
def test_syntax():
    compile("x = (1 +", "made.py", "exec")
"""


@pytest.fixture(scope="module", params=["long", "auto", "short", "native"])
def reports(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    (folder / "test_it.py").write_text(SUITE)
    command = [sys.executable, "-m", "pytest", "--color=no", f"--tb={request.param}"]
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    output = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True).stdout
    return re.split(r"(?m)^(?=___+ test)", output.partition(" short test summary")[0].rstrip("="))[1:]


@both_forms
def test_every_pytest_style_gives_the_same_traces(reports, form):
    chain, logged, syntax = map(form, reports)
    assert places(chain) == [("KeyError", None, 3), ("RuntimeError", "cause", 10)]
    assert [(f.function, f.code) for f in read_traces(chain)[0].frames] == [
        ("inner", "return {}[key]"),
        ("middle", "return inner(key)"),
        ("test_chain", 'middle("a")'),
    ]
    assert places(logged) == [("AssertionError", None, 17), ("KeyError", None, 3)]
    assert [frame.line for frame in read_traces(syntax)[0].frames[:2]] == [1, 19]
    assert [sketch(text, "failed").title for text in (chain, logged)] == [
        "RuntimeError: cannot load",
        "assert size > …",
    ]


@both_forms
@pytest.mark.parametrize(
    "text",
    [
        "/srv/test_a.py:8: RuntimeError: cannot load",
        "E   RuntimeError: cannot load\n/srv/test_a.py:8: RuntimeError: cannot load",
        "    x = 1\n>   load()\nE   RuntimeError: cannot load\n\ntest_a.py:8: RuntimeError",
    ],
    ids=["line", "line in pytest 9", "cut at its head"],
)
def test_pytest_reports_without_a_title(form, text):
    assert places(form(text)) == [("RuntimeError", None, 8)]
    assert sketch(form(text), "failed").title == "RuntimeError: cannot load"


@both_forms
def test_faulthandler_keeps_other_threads_beside_the_current_one(tmp_path, form):
    source = (
        "import faulthandler, os, resource, threading\nresource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "faulthandler.enable()\ndef die(): os.abort()\nt = threading.Thread(target=die); t.start(); t.join()"
    )
    (trace,) = read_traces(form(run_python(tmp_path, source)))
    assert (trace.error, trace.frames[0].function, trace.frames[0].line) == ("SIGABRT", "die", 4)
    assert [other.frames[-1].line for other in trace.others] == [5]


@both_forms
@pytest.mark.parametrize(
    ("name", "traces", "title"),
    [
        ("asan-segv", [("SIGSEGV", 5, 0)], "SIGSEGV in k::Read"),
        ("asan-use-after-free", [("heap-use-after-free", 5, 2)], "heap-use-after-free in k::Read"),
        ("lsan", [("memory-leak", 3, 0)], "memory-leak in main"),
        ("tsan", [("data race", 1, 2)], "data race in k::Bump"),
        ("ubsan", [("undefined-behavior", 1, 0)], "undefined-behavior: signed integer overflow in c.cc"),
        ("terminate", [("SIGABRT", 0, 0)], "Uncaught std::out_of_range: index … is past the end"),
        ("gdb-segv", [("SIGSEGV", 2, 0)], "SIGSEGV in k::Read"),
        ("gdb-threads", [("SIGABRT", 9, 0)], "Uncaught std::out_of_range: index … is past the end"),
        ("tensorflow", [("SIGSEGV", 5, 1), ("SIGSEGV", 8, 0)], "SIGSEGV in kernels::Conv::Run"),
        ("glog", [("SIGSEGV", 5, 0)], "SIGSEGV in store::Page::Get"),
        ("absl-check", [("SIGABRT", 4, 0)], "Check failed: rank == dims.size()"),
        (
            "c10",
            [("RuntimeError", 1, 0), (None, 4, 0)],
            "RuntimeError: CUDA error: an illegal memory access was encountered",
        ),
        ("llvm", [("SIGABRT", 3, 0)], 'Assertion failed: value && "null value"'),
        ("llvm-bare", [("SIGSEGV", 3, 0)], "SIGSEGV in mlir::Folder::run"),
        ("pytest-timeout", [(None, 3, 1)], "Timed out in drain"),
    ],
)
def test_crashes(form, name, traces, title):
    text = form(stack(name))
    assert [(t.error, len(t.frames), len(t.others)) for t in read_traces(text)] == traces
    assert [t.frames for t in read_traces(text)] == [t.frames for t in read_traces(stack(name))]
    assert sketch(text, "error").title == title


@both_forms
def test_tensorflow_names_serve_when_the_mangled_stack_is_missing(form):
    text = re.sub(r"(?s)\*\*\* BEGIN MANGLED.*END MANGLED STACK TRACE \*\*\*", "", stack("tensorflow"))
    assert read_traces(form(text))[1].frames[-1].function == "kernels::Conv::Run(float const*, int)"


@both_forms
def test_a_dump_on_time_out_names_no_error(form):
    text = form('-- Test timed out --\nCurrent thread 0x7f (most recent call first):\n  File "/a.py", line 3 in spin\n')
    assert places(text) == [(None, None, 3)]
    assert sketch(text, "timeout")[:5:2] == ("timeout", "Timed out in spin", "Timed out in spin")


@both_forms
def test_the_c_stack_of_faulthandler_is_the_native_trace_of_its_crash(form):
    text = form(stack("faulthandler-c") + "  Binary file '<unknown>' [0x7f01]\n  Binary file \"/a b/k.so\" [0x7f02]\n")
    python, native = read_traces(text)
    assert [frame.function for frame in python.frames] == ["string_at", "read_header", "<module>"]
    assert (native.kind, native.error, native.link, len(native.frames)) == ("native", "SIGSEGV", "crash", 25)
    assert native.frames[7].function == "ffi_call"
    assert [frame.module for frame in native.frames[-2:]] == [None, "/a b/k.so"]
    assert sketch(text, "crashed").title == "SIGSEGV in read_header"


@both_forms
def test_a_c_stack_that_could_not_be_had_is_no_trace(form):
    text = stack("faulthandler-c").partition("  Binary")[0] + "  <cannot get C stack on this system>\n"
    assert [trace.kind for trace in read_traces(form(text))] == ["python"]


@both_forms
@pytest.mark.parametrize(
    "line",
    [
        "travis_time:end:0a1b2c3d:start=1,finish=2,duration=1",
        'The command "python -c "import job"" exited with 1.',
        "##[endgroup]",
        "Process completed with exit code 1.",
        "Error: Process completed with exit code 1.",
        "Post job cleanup.",
        "##[section]Finishing: Test",
        "Bash exited with code '1'.",
        "section_end:1700000000:step_script",
        "ERROR: Job failed: exit code 1",
        "^^^ +++",
        "🚨 Error: The command exited with status 1",
        "~~~ Running global post-command hook",
        "[Pipeline] }",
        "Build step 'Execute shell' marked build as failure",
        "##teamcity[blockClosed name='test']",
        "Exited with code exit status 1",
        "Command exited with code 1",
    ],
)
def test_a_message_ends_before_the_lines_of_a_ci_service(line, form):
    (trace,) = read_traces(form(traceback("ValueError: no pages\nin the index") + f"{line}\nuploading\n"))
    assert trace.message == form("no pages\nin the index")


@both_forms
def test_a_message_may_use_the_words_of_a_ci_service(form):
    (trace,) = read_traces(form(traceback("OSError: Command exited with code 1")))
    assert trace.message == "Command exited with code 1"
