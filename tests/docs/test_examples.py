"""The manual's commands do what it shows."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack

import pytest

from explorer.cli.arguments import parse
from scripts.make_pictures import FOLDER, pictures
from tests.docs.pages import PAGES, blocks, calls, files
from tests.sshd import loopback_sshd
from tests.support import ROOT, SAMPLES

SECTIONS = {
    f"{page.stem}: {section.partition(chr(10))[0].strip('# ')}": section
    for page in PAGES
    for section in re.split(r"^(?=## )", page.read_text(encoding="utf-8"), flags=re.M)
    if any(calls(section))
}
RUNNER_EXAMPLE = files((ROOT / "docs/runners.md").read_text(encoding="utf-8"))


def pattern(shown):
    """Three dots stand for any lines, or at the end of a line for the rest of it."""

    parts = []
    for line in shown:
        if line.strip() == "...":
            parts.append(r"(?:.*\n)*?")
        else:
            parts.append(re.escape(line.removesuffix(" ...")) + (r".*\n" if line.endswith(" ...") else r"\n"))
    return "".join(parts)


@pytest.mark.parametrize("title", SECTIONS)
def test_a_command_prints_what_is_shown(title, tmp_path):
    section = SECTIONS[title]
    (tmp_path / "sample_logs").symlink_to(SAMPLES)
    for name, text in (RUNNER_EXAMPLE | files(section)).items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    environment = os.environ | {"HOME": str(tmp_path), "XDG_CONFIG_HOME": f"{tmp_path}/.config", "PYTHONUTF8": "1"}
    explore = f'explore() {{ PYTHONPATH={shlex.quote(str(ROOT))} {shlex.quote(sys.executable)} -m explorer "$@"; }}'
    with ExitStack() as stack:
        if "ci-host:" in section:
            (tmp_path / "sshd").mkdir()
            server = stack.enter_context(loopback_sshd(tmp_path / "sshd"))
            (server.home / "sample_logs").symlink_to(SAMPLES)
            environment["EXPLORE_SSH"] = server.ssh
            section = section.replace("ci-host:", "box:")
        for command, shown in calls(section):
            done = subprocess.run(
                f"{explore}\n{command}",
                shell=True,
                cwd=tmp_path,
                env=environment,
                capture_output=True,
                encoding="utf-8",
            )
            assert done.returncode == 0, f"{command}\n{done.stderr}"
            assert re.fullmatch(pattern(shown), done.stdout), f"{command}\n{done.stdout}"


def test_every_other_command_is_a_valid_call_on_samples_that_exist():
    text = "".join(block for page in PAGES for block in blocks(page.read_text(encoding="utf-8"), "sh", "yaml"))
    found = re.findall(r"""(?:^|\s)explore ((?:'[^']*'|"[^"]*"|[^#|>\n])*)""", text)
    assert len(found) > 10
    for words in map(shlex.split, found):
        parse(words)
        assert all((ROOT / word).exists() for word in words if word.startswith("sample_logs"))


async def test_the_keys_of_the_walkthrough_lead_to_its_pictures(monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    assert {name async for name, _ in pictures()} == {path.stem for path in FOLDER.iterdir()}
