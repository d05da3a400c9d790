"""Real runs of the declared runners that are installed. Each rerun command must run just the test that failed."""

import os
import shutil
import subprocess

import pytest

from tests.reading import loaded, statuses

PROJECTS = {
    "go test -v ./...": {
        "go.mod": "module a\n",
        "a_test.go": 'package a\nimport "testing"\nfunc TestBadly(t *testing.T) {}\n'
        'func TestBad(t *testing.T) { t.Run("s", func(t *testing.T) { t.Fatal("off by one") }) }\n',
    },
    "cargo test": {
        "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": '#[test] fn badly() {}\n#[test] fn bad() { panic!("off by one") }\n',
    },
    "g++ a.cpp -o a && sh -xc ./a": {
        "a.cpp": "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>\n"
        'TEST_CASE("bad, twice") { FAIL("off by one"); }\nTEST_CASE("bad, twice over") { MESSAGE("fine"); }\n'
    },
    "prove t": {"t/bad.t": 'die "off by one"', "t/badly.t": 'print "1..1\\nok 1\\n"'},
    "meson setup b >/dev/null && cd b && meson test --print-errorlogs": {
        "meson.build": "project('a')\nsh = find_program('sh')\ntest('badly', sh, args: ['-c', 'true'], suite: 's')\n"
        "test('bad one', sh, args: ['-c', 'echo off by one; false'], suite: 's')\n"
    },
}


@pytest.mark.parametrize("command", PROJECTS, ids=lambda command: command.split()[0])
def test_a_real_run_and_its_rerun(command, tmp_path):
    if not shutil.which(command.split()[0]) or (command.startswith("meson") and not shutil.which("ninja")):
        pytest.skip("it is not installed")
    if command.startswith("g++") and not os.path.exists("/usr/include/doctest"):
        pytest.skip("it is not installed")
    for name, text in PROJECTS[command].items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    def output_of(line, name):
        with open(tmp_path / name, "wb") as log:
            env = {**os.environ, "CARGO_NET_OFFLINE": "true"}
            subprocess.run(line, shell=True, cwd=tmp_path, stdout=log, stderr=log, env=env, timeout=300)
        return loaded(tmp_path / name)

    with output_of(command, "all.log") as workspace:
        assert sorted(status for _, status in statuses(workspace)) == ["failed", "passed"]
        assert not workspace.overview().warnings
        [detail] = map(workspace.detail, workspace.failures())
        assert "off by one" in detail.message
    with output_of(("cd b && " if command.startswith("meson") else "") + detail.rerun, "again.log") as workspace:
        assert statuses(workspace) == [(detail.failure.test, "failed")]
