"""Each kind of tool's error is a failure with its own words and its place."""

from pathlib import Path

import pytest

from explorer.evidence.builds import diagnostics, marks
from explorer.export.records import failure_record
from explorer.scan.markers import MOST_MARKERS
from tests.builds.reading import failures, titles
from tests.reading import loaded

RECORDED = Path(__file__).parent / "recorded"
PASSING = "[==========] Running 1 test from 1 test suite.\n[ RUN      ] A.a\n{}[       OK ] A.a (1 ms)\n" + (
    "[==========] 1 test from 1 test suite ran. (1 ms total)\n[  PASSED  ] 1 test.\n"
)


@pytest.mark.parametrize(
    ("name", "title", "place"),
    [
        ("apt-missing", "Unable to locate package no-such-package-here", None),
        ("as", "no such instruction: 'foo bar'", ("x.s", 1)),
        ("cargo-path", "failed to get 'x' as a dependency", None),
        ("clang-macro", "use of undeclared identifier 'y'", ("m.c", 2)),
        ("clang-template", "invalid operands to binary expression", ("t.cpp", 5)),
        ("cmake-nodir", "does not appear to contain CMakeLists.txt", None),
        ("cmake-source", "Cannot find source file", ("CMakeLists.txt", 3)),
        ("gcc-macro", "'y' undeclared", ("m.c", 1)),
        ("gcc-nofile", "nope.c not found", None),
        ("gcc-option", "unrecognized command-line option '-fnope'", None),
        ("gfortran", "Syntax error in expression", ("f.f90", 3)),
        ("go-build", 'imported and not used: "os"', ("./a.go", 2)),
        ("gold-undefined", "undefined reference to f", None),
        ("javac", "';' expected", ("A.java", 1)),
        ("ld-debug", "undefined reference to f", ("/ci/project/u.c", 2)),
        ("ld-multiple", "multiple definition of g", None),
        ("lld-nolib", "unable to find library -lnope", None),
        ("lld-undefined", "undefined symbol: f", ("/ci/project/u.c", 2)),
        ("make-killed", "Machine fault: killed or out of memory", None),
        ("make-nocommand", "Machine fault: no command nope", None),
        ("make-norule", "no rule to make gen.h", None),
        ("make-python", "ModuleNotFoundError: nope", None),
        ("make-separator", "missing separator", ("M1", 2)),
        ("make-silent", "Failed step: make all", None),
        ("mamba-missing", "Could not solve for environment specs", None),
        ("meson-syntax", "Expecting rparen got eof", ("ms/meson.build", 2)),
        ("ninja-parse", "unknown build rule 'cc'", ("build.ninja", 1)),
        ("ninja-step", "Guess: schema is stale", None),
        ("npm-install", "ENOENT: no such file or directory", None),
        ("npm-missing", 'Missing script: "nope"', None),
        ("npm-nopkg", "can only install with an existing", None),
        ("npm-script", "Guess: TypeError", None),
        ("nvcc-arch", "Unsupported gpu architecture 'sm_10'", None),
        ("nvcc-static-assert", "N must be a multiple of 4", ("k.cu", 1)),
        ("nvcc-template", 'no operator "<" matches these operands', ("t.cu", 5)),
        ("pip-nofile", "Could not open requirements file", None),
        ("ptxas-asm", "Unknown modifier '.op'", None),
        ("ptxas-shared", "uses too much shared data", None),
        ("ruff", "I001", ("l.py", 1)),
        ("rustc-link", "undefined symbol: nope", None),
        ("rustc-syntax", "unexpected closing delimiter", ("b.rs", 1)),
        ("shell-notfound", "Machine fault: no command nope", None),
    ],
)
def test_a_recorded_failure_opens_on_its_cause(name, title, place, tmp_path):
    first, _ = failures(tmp_path, (RECORDED / f"{name}.txt").read_text())[0]
    assert title in first.group.title
    assert first.location == place


@pytest.mark.parametrize(
    ("text", "title", "place"),
    [
        (r"12>C:\a b\k.cpp(7,3): error C2065: 'n': undeclared [C:\k.vcxproj]", "'n': undeclared", (r"C:\a b\k.cpp", 7)),
        (
            'k.obj : error LNK2019: unresolved external symbol "int __cdecl f(int)" (?f)',
            "undefined symbol: f",
            None,
        ),
        ('Undefined symbols for architecture arm64:\n  "_f", referenced from:\n      _main in a.o', "_f", None),
        ("src/a.ts:4:3 - error TS2322: Type 'a' is wrong.\n\n4 let x\n  ~", "Type 'a' is wrong", ("src/a.ts", 4)),
        ("[ERROR] /p/A.java:[11,20] cannot find symbol\n  symbol: x", "cannot find symbol", ("/p/A.java", 11)),
        ("    [javac] /p/A.java:3: error: bad\n    [javac]   int x\n    [javac]   ^", "bad", ("/p/A.java", 3)),
        ("PackagesNotFoundError: Not available:\n\n  - numpy=0.1", "PackagesNotFoundError: Not available", None),
        ("A.hs:336:2: error: [-Werror=unused]\n    Not used\n    |\n336 | f x", "Not used", ("A.hs", 336)),
        ("app/a.py:3:1: E302 expected 2 blank lines", "E302 expected … blank lines", ("app/a.py", 3)),
        (
            "CMake Error at /usr/share/cmake/Modules/Find.cmake:230 (message):\n  Could NOT find ZLIB (missing: X)\n"
            "Call Stack (most recent call first):\n  /usr/share/cmake/Modules/FindZLIB.cmake:9 (F)\n"
            "  CMakeLists.txt:4 (find_package)",
            "package ZLIB not found",
            ("CMakeLists.txt", 4),
        ),
    ],
)
def test_other_forms(text, title, place, tmp_path):
    ((failure, _),) = failures(tmp_path, text + "\n")
    assert (failure.group.title, failure.status, failure.location) == (f"Build error: {title}", "build_failed", place)


@pytest.mark.parametrize("table", [diagnostics.TABLE, marks.TABLE])
def test_the_markers_are_few_enough_to_be_found_quickly(table):
    assert len(table.markers) <= MOST_MARKERS


def test_a_message_is_the_error_then_the_users_line_then_a_few_notes(tmp_path):
    _, message = failures(tmp_path, (RECORDED / "clang-template.txt").read_text())[0]
    lines = message.splitlines()
    assert "error: invalid operands" in lines[0]
    assert lines[3].startswith("t.cpp:5:44: note: in instantiation")
    assert lines[-1] == "… (the log has more notes)"


def test_the_first_error_leads_however_many_follow_from_it(tmp_path):
    text = "a.c:1:1: error: unknown type name 'vec'\n" + "a.c:9:1: error: expected expression\n" * 5
    assert titles(tmp_path, text)[:2] == ["Build error: unknown type name 'vec'", "Build error: expected expression"]


@pytest.mark.parametrize(
    "text",
    [
        '    3 | puts("a.c:1:2: error: no");\n',
        '  puts("a.c:1:2: error: no");\n',
        "a.c:1:2: warning: error: is unused\n",
        "sh: 1: ccache: not found\ncompiling without it\n",
        "12:00:01 ERROR client: Connection reset by peer\n",
        "docs/a.md:3:14: the spelling of this was checked\n",
        "make: [Makefile:4: tidy] Error 1 (ignored)\n",
        PASSING.format("a.c:1:2: error: this test expects one\nmake: *** [all] Error 1\n"),
    ],
)
def test_what_only_resembles_an_error_is_none(text, tmp_path):
    assert titles(tmp_path, text) == []


def test_an_error_that_is_repeated_at_one_place_counts_once(tmp_path):
    error = "In file included from {}:1:\nv.h:{}:1: error: bad\n"
    text = error.format("a.c", 4) + error.format("b.c", 4) + error.format("b.c", 5)
    assert [failure.label for failure, _ in failures(tmp_path, text)] == ["v.h:4", "v.h:5"]


def test_a_failed_compile_after_passing_tests_fails_the_same_build(tmp_path):
    (tmp_path / "a.log").write_text(PASSING.format("") + "a.c:1:2: error: bad\n")
    with loaded(tmp_path / "a.log") as workspace:
        assert workspace.has_lasting_failure()
        assert workspace.overview().builds == 1
        assert failure_record(workspace, workspace.failures()[0])["location"] == {"file": "a.c", "line": 1}


def test_a_traceback_that_only_passes_an_error_on_is_not_another_failure(tmp_path):
    raised = 'Traceback (most recent call last):\n  File "setup.py", line 3, in <module>\n    build()\n'
    text = (
        f"a.c:1:2: error: bad\n{raised}subprocess.CalledProcessError: Command 'make' returned non-zero exit status 2.\n"
    )
    assert titles(tmp_path, text) == ["Build error: bad"]


@pytest.mark.parametrize(
    ("output", "title", "place"),
    [
        ("p/a.cc:2:10: error: bad\n", "Build error: bad", ("p/a.cc", 2)),
        ("p/a.go:6:9: undefined: round\n", "Build error: undefined: round", ("p/a.go", 6)),
        (
            "gcc: fatal error: Killed signal terminated program cc1\n",
            "Machine fault: killed or out of memory",
            None,
        ),
    ],
)
def test_a_bazel_target_has_its_compilers_error_once(output, title, place, tmp_path):
    text = (
        f"ERROR: /w/p/BUILD:3:14: Compiling p/a failed: (Exit 1): gcc failed: error executing command gcc\n{output}"
        "INFO: Elapsed time: 1s\n//p:a FAILED TO BUILD\n\nExecuted 0 out of 1 test: 1 fails to build.\n"
    )
    ((failure, message),) = failures(tmp_path, text)
    assert (failure.label, failure.group.title, failure.location) == ("//p:a", title, place)
    assert output.strip() in message
