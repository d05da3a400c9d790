"""`explore record` and its plugin, on real pytest runs."""

import json
import os
import shutil
import subprocess
import sys

import pytest

EXPLORE = [sys.executable, "-m", "explorer"]
PYTEST = [sys.executable, "-m", "pytest", "-p", "no:asyncio", "-p", "no:hypothesispytest", "-p", "no:cacheprovider"]
ARRAYS = """
import unittest, numpy as np, pytest
good = np.random.default_rng(0).uniform(1, 2, (40, 37)).astype("float32")
bad = good.copy(); bad[:, 32:] = 0
calls = []
def kernel():
    calls.append(1); assert len(calls) == 1; return bad
"""
NUMPY = """
def test_allclose(): np.testing.assert_allclose(bad, good, rtol=1e-3)
def test_equal(): np.testing.assert_array_equal(np.asfortranarray(bad).astype(">f4"), good)
def test_almost(): np.testing.assert_almost_equal(bad, good, 3)
def test_scalar(): np.testing.assert_allclose(bad / good, 1)
def test_plain():
    assert np.allclose(good, good)
    assert np.allclose(
        kernel(), good[:] * 1, 0.01, atol=0.5), "far apart"
def test_after_shape(): assert bad.shape == good.shape and np.array_equal(bad, good)
def test_wrapped():
    try: np.testing.assert_allclose(bad, good)
    except AssertionError as error: raise AssertionError("layer 3") from error
class Old(unittest.TestCase):
    def test_true(self): self.assertTrue(np.allclose(bad.copy(), good))
"""
OTHERS = """
def test_no_arrays(): assert 1 == 2
def test_strings(): np.testing.assert_array_equal(["a"], ["b"])
def test_shapes(): np.testing.assert_allclose(good, good[1:])
def test_negated(): assert not np.allclose(good, good)
@pytest.mark.xfail
def test_expected(): np.testing.assert_allclose(bad, good)
def test_fine(): np.testing.assert_allclose(good, good)
"""
TORCH = """
import torch
got, want = torch.tensor(bad, requires_grad=True), torch.tensor(good)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16, torch.complex64], ids=str)
def test_close(dtype): torch.testing.assert_close(got.to(dtype), want.to(dtype))
def test_integers(): torch.testing.assert_close(got.long(), want.long())
def test_nested(): torch.testing.assert_close({"a": [want, got.T.contiguous().T]}, {"a": [want, want]}, msg="layer 3")
def test_plain(): assert torch.allclose(got * 1, want, atol=1e-3)
def test_method(): assert got.allclose(want)
def test_equal(): assert torch.equal(got, want)
def test_numpy(): np.testing.assert_allclose(got.detach(), want)
"""
JAX = """
import jax.numpy as jnp
def test_helper(): np.testing.assert_allclose(jnp.array(bad), jnp.array(good))
def test_plain(): assert jnp.allclose(jnp.array(bad, jnp.bfloat16), jnp.array(good, jnp.bfloat16))
"""
TAIL = [[row, column] for row in range(40) for column in range(32, 37)]


@pytest.fixture
def record(tmp_path, rows):
    def record(tests, *flags, options=()):
        (tmp_path / "test_op.py").write_text(ARRAYS + tests)
        command = [*EXPLORE, "record", *options, "--", *PYTEST, *flags]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 1, done.stdout + done.stderr
        moved = shutil.move(tmp_path / "recording", tmp_path / "moved")
        assert (tmp_path / "moved/recorded.log").read_text() == done.stdout
        return {failure["test"].rpartition("::")[2]: failure for failure in rows("failures", moved)}

    return record


def places(failure):
    (found,) = failure["mismatches"]
    return sorted(element["index"] for element in found["elements"])


@pytest.mark.parametrize("flags", [[], ["-n2", "--tb=short"], ["--tb=native"], ["-q", "--tb=no"]], ids=str)
def test_every_wrong_element_of_numpys_assertions(record, flags):
    failures = record(NUMPY, *flags)
    assert {name: places(failure) == TAIL for name, failure in failures.items()} == dict.fromkeys(failures, True)
    assert len(failures) == 8 and not any("explore" in failure["message"] for failure in failures.values())
    plain = failures["test_plain"]["mismatches"][0]
    assert (plain["lhs_label"], plain["rtol"], plain["atol"]) == ("kernel()", 0.01, 0.5)


def test_other_failures_are_left_as_they_are(record, tmp_path):
    failures = record(OTHERS)
    assert len(failures) == 4 and not list(tmp_path.glob("moved/tensors/*"))
    assert not any(failure["notes"] for failure in failures.values())


@pytest.mark.parametrize(("library", "tests", "count"), [("torch", TORCH, 10), ("jax", JAX, 2)], ids=["torch", "jax"])
def test_torch_and_jax(record, explore, tmp_path, library, tests, count):
    pytest.importorskip(library)
    failures = record(tests)
    assert [places(failure) == TAIL for failure in failures.values()] == [True] * count
    for failure in failures.values():
        assert {"zeros", "localized"} <= {finding["kind"] for finding in failure["mismatches"][0]["findings"]}
    assert 'class="map' in explore("export", tmp_path / "moved", "--all", "--format", "html").out


def test_the_limit_is_kept_and_said(record):
    tests = "def test_big(): np.testing.assert_allclose(np.ones(70_000), 0)\n"
    (found,) = record(tests, options=["--limit", "1"])["test_big"]["mismatches"]
    assert "limit of 1 MB" in found["notes"][-1] and found["mismatched"] == 70_000


def test_the_printed_plugin_works_alone_and_its_folder_can_be_packed(tmp_path, explore, rows):
    (tmp_path / "explore_plugin.py").write_text(explore("plugin").out)
    (tmp_path / "test_op.py").write_text(ARRAYS + "def test_a(): np.testing.assert_allclose(bad, good)")

    def run(folder):
        env = {**os.environ, "EXPLORE_RECORD_DIR": str(folder)}
        return subprocess.run([*PYTEST, "-p", "explore_plugin"], cwd=tmp_path, env=env, capture_output=True, text=True)

    output = run(tmp_path / "out").stdout
    (tmp_path / "out/ci.log").write_text(output)
    assert places(rows("failures", shutil.make_archive(tmp_path / "artifact", "zip", tmp_path / "out"))[0]) == TAIL
    assert "not among the files" in json.dumps(rows("failures", tmp_path / "out/ci.log"))
    blocked = run(tmp_path / "test_op.py" / "under a file")
    assert blocked.returncode == 1 and "were not saved: Not a directory" in blocked.stdout


def test_any_command_keeps_its_outputs_and_status(tmp_path):
    def run(*command):
        return subprocess.run([*EXPLORE, "record", "--", *command], cwd=tmp_path, capture_output=True, text=True)

    done = run("sh", "-c", "echo out; echo err >&2; exit 7")
    assert (done.returncode, done.stdout, done.stderr.splitlines()[0]) == (7, "out\n", "err")
    assert run("sh", "-c", "kill -SEGV $$").returncode == 139
    assert (run("no-such-program").returncode, run().returncode) == (2, 2)
