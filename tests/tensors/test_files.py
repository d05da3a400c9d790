"""Arrays in .npy, .npz and .safetensors files, through the commands."""

import csv
import io
import json
import pickle
import subprocess
import sys
import tracemalloc
import zipfile
from xml.etree import ElementTree

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from explorer.tensors import fortran, npy, tensor
from explorer.tensors.files import list_tensors
from tests.support import CASES, SAMPLES

PLAIN = [
    "bool",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    "float16",
    "float32",
    "float64",
]
SMALL_FLOATS = [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]


@pytest.fixture
def diff(tmp_path, rows):
    def diff(old, new, *flags):
        np.save(tmp_path / "old.npy", old)
        np.save(tmp_path / "new.npy", new)
        (row,) = rows("diff", tmp_path / "old.npy", tmp_path / "new.npy", *flags)
        return row

    return diff


def wrong(row):
    return [(*one["index"], one["lhs"], one["rhs"]) for one in row["mismatch"]["elements"]]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("dtype", [*PLAIN, "longdouble", "complex64", "complex128"])
def test_every_type_in_either_byte_order(diff, dtype, order):
    old, new = np.array([[0, 1], [1, 1]], dtype), np.array([[0, 1], [0, 1]], np.dtype(dtype).newbyteorder(order))
    assert wrong(diff(old, new)) == [(1, 0, "0+0j", "1+0j") if "complex" in dtype else (1, 0, 0, 1)]
    assert diff(new, new)["change"] == "same"


@pytest.mark.parametrize("dtype", SMALL_FLOATS)
def test_the_types_that_numpy_saves_as_bare_bytes(diff, rows, tmp_path, dtype):
    old, new = np.array([1.5, -2, 3], dtype), np.array([1.5, -2, 6], dtype)
    flags = ["--dtype", "float8_e4m3fn"] * (dtype is ml_dtypes.float8_e4m3fn)
    row = diff(old, new, *flags)
    assert (row["dtype"], wrong(row)) == (dtype.__name__, [(2, 6, 3)])
    for name, array in (("old", old), ("new", new)):
        save_file({"x": array}, tmp_path / f"{name}.safetensors")
    assert wrong(rows("diff", tmp_path / "old.safetensors", tmp_path / "new.safetensors")[0]) == [(2, 6, 3)]


def test_an_unnamed_byte_type_is_not_guessed(diff):
    row = diff(*(np.array([value], ml_dtypes.float8_e4m3fn) for value in (1, 2)))
    assert row["change"] == "changed" and "--dtype" in row["note"]


@pytest.mark.parametrize("shape", [(7, 5), (3, 4, 5), (40, 2), (2, 40), (2, 3, 1, 4, 9)])
@pytest.mark.parametrize("in_memory", [0, 1 << 20])
def test_fortran_order_is_read_in_tiles(tmp_path, monkeypatch, shape, in_memory):
    monkeypatch.setattr(fortran, "RUN", 4)
    monkeypatch.setattr(tensor, "IN_MEMORY", in_memory)
    array = np.arange(np.prod(shape), dtype=">i4").reshape(shape)
    np.save(tmp_path / "a.npy", np.asfortranarray(array))
    (found,) = list_tensors(str(tmp_path / "a.npy")).tensors
    assert found.open(tensor.unwatched).read(0, array.size).tolist() == array.ravel().tolist()


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_large_member_of_an_archive_is_not_held_in_memory(tmp_path, monkeypatch, save):
    monkeypatch.setattr(tensor, "IN_MEMORY", 0)
    monkeypatch.setattr(npy, "IN_MEMORY", 0)
    save(tmp_path / "a.npz", first=np.zeros(3), second=np.arange(300_000))
    values = list_tensors(str(tmp_path / "a.npz")).tensors[1].open(tensor.unwatched)
    assert not isinstance(values.source, tensor.InMemory)
    assert values.read(299_998, 300_000).tolist() == [299_998, 299_999]


def test_scalars_empty_arrays_shapes_and_types(diff):
    assert wrong(diff(np.float32(1), np.float32(2))) == [(2, 1)]
    assert diff(np.zeros((0, 3)), np.zeros((0, 3)))["change"] == "same"
    assert "new has shape [3], old has shape [2]" in diff(np.zeros(2), np.zeros(3))["mismatch"]["notes"][0]
    row = diff(np.float32([0.1]), np.float16([0.1]))
    assert row["change"] == "same" and "new is float16, old is float32" in row["note"]


def test_integers_neither_wrap_nor_round(diff):
    assert diff(np.int8([125]), np.int8([-125]))["mismatch"]["max_abs"] == 250
    assert diff(np.int64([2**62]), np.int64([2**62 + 1]))["mismatch"]["max_abs"] == 1
    assert diff(np.uint64([2**64 - 1]), np.int64([-1]))["mismatch"]["max_abs"] == 2**64
    assert diff(np.int8([5]), np.int8([6]), "--atol", 1)["change"] == "same"


def test_nan_equals_nan_and_is_otherwise_the_worst(diff):
    old, new = np.float32([np.nan, np.inf, 1, 1, 3e38]), np.float32([np.nan, np.inf, 9, np.nan, -3e38])
    found = diff(old, new)["mismatch"]
    assert [one["index"] for one in found["elements"]] == [[3], [4], [2]]
    assert (found["nonfinite"], found["max_abs"]) == (1, "nan")


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_counts_and_bounds_agree_with_numpy(diff, dtype):
    rng = np.random.default_rng(1)
    old = rng.normal(size=(300, 701)).astype(dtype)
    new = (old + rng.normal(size=old.shape) / 10).astype(dtype)
    found = diff(old, new, "--rtol", 0.01, "--atol", 0.02)["mismatch"]
    wide = [side.astype(np.result_type(dtype, np.float32)) for side in (new, old)]
    assert found["mismatched"] == (~np.isclose(*wide, rtol=0.01, atol=0.02)).sum() > 100_000
    assert (len(found["elements"]), found["complete"]) == (1000, False)
    times = abs(wide[0] - wide[1]) / (0.02 + 0.01 * abs(wide[1]))
    assert found["elements"][0]["index"] == list(np.unravel_index(times.argmax(), times.shape))
    assert np.allclose(new, old, rtol=0.01, atol=found["passing_atol"]["enough"])
    assert not np.allclose(*wide, rtol=0.01, atol=0.999 * found["passing_atol"]["least"])


def test_layers_pair_by_name_in_written_or_natural_order(tmp_path, rows, explore):
    names = [f"layers.{n}" for n in (10, 2, 1)]
    for side, bump in (("old", 0), ("new", 1)):
        held = {name: np.ones(4) + bump * (name != "layers.1") for name in names} | {side: np.ones(1)}
        np.savez(tmp_path / f"{side}.npz", **held)
        save_file(held, tmp_path / f"{side}.safetensors")
        (tmp_path / side).mkdir()
        (tmp_path / side / "config.json").write_text("{}")
        for name, array in held.items():
            np.save(tmp_path / side / f"{name}.npy", array)
    for suffix, order in ((".npz", names), (".safetensors", names[::-1]), ("", names[::-1])):
        found = rows("diff", tmp_path / f"old{suffix}", tmp_path / f"new{suffix}")
        assert [row["test"] for row in found] == [*order, "new", "old"]
        assert [row["change"] for row in found[3:]] == ["new", "gone"]
        assert [row["test"] for row in found if row["first"]] == ["layers.10" if suffix == ".npz" else "layers.2"]
    assert "The first to diverge is layers.2." in explore(tmp_path / "new", "--baseline", tmp_path / "old").out
    explore("diff", tmp_path / "old", tmp_path / "new", "--check", status=1)
    explore("diff", tmp_path / "old", tmp_path / "old", "--check")


def test_a_folder_with_a_log_stays_a_folder_of_logs(tmp_path, rows):
    np.save(tmp_path / "a.npy", np.ones(2))
    (tmp_path / "test.log").write_text("[ RUN      ] A.b\n[       OK ] A.b (0 ms)\n")
    assert rows("summary", tmp_path)[0]["tests"]["passed"] == 1
    assert rows("summary", tmp_path, "--tensors")[0]["test"] == "a"


def test_one_file_alone_gives_its_statistics_and_nans(tmp_path, rows, explore):
    array = np.random.default_rng(0).normal(1e6, 2, (300, 500))
    array[7, :3], array[9, 9], array[0, 0] = np.nan, -np.inf, 1e6
    np.save(tmp_path / "a.npy", array)
    (row,) = rows("summary", tmp_path / "a.npy")
    finite = array[np.isfinite(array)]
    expected = [finite.min(), finite.max(), finite.mean(), finite.std(), 0, 3, 1]
    assert list(row["statistics"].values()) == pytest.approx(expected, rel=1e-9)
    assert [one[:2] for one in wrong(row)] == [(7, 0), (7, 1), (7, 2), (9, 9)]
    assert "3 NaN · 1 inf" in explore(tmp_path / "a.npy", "--check", status=1).out


def npy_bytes(array, **options):
    np.save(buffer := io.BytesIO(), array, **options)
    return buffer.getvalue()


def zipped(name, data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, data)
    return buffer.getvalue()


def safetensors_bytes(shape, stop):
    header = json.dumps({"x": {"dtype": "F32", "shape": shape, "data_offsets": [0, stop]}}).encode()
    return len(header).to_bytes(8, "little") + header + bytes(8)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("it was unpickled",)


WHOLE = npy_bytes(np.ones(1000))
BAD = {
    "cut.npy": (WHOLE[:-1], "is cut"),
    "cut header.npy": (WHOLE[:40], "header"),
    "empty.npy": (b"", "no .npy file"),
    "claims.npy": (WHOLE.replace(b"(1000,), }       ", b"(99999999999,), }"), "claims 800"),
    "negative.npy": (WHOLE.replace(b"(1000,)", b"(-100,)"), "impossible"),
    "long header.npy": (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{", "header"),
    "objects.npy": (npy_bytes(np.array([Trap()], object)), "pickled objects"),
    "strings.npy": (npy_bytes(np.array(["a"])), "not numbers"),
    "pickle.npy": (pickle.dumps(Trap()), "is a pickle"),
    "model.pt": (zipped("model/data.pkl", pickle.dumps(Trap())), "save_file"),
    "torch.npz": (zipped("model/data.pkl", pickle.dumps(Trap())), "holds a pickle"),
    "objects.npz": (zipped("x.npy", npy_bytes(np.array([Trap()], object))), "pickled objects"),
    "cut.npz": (zipped("x.npy", WHOLE)[:-30], "cut or damaged"),
    "flipped.npz": (zipped("x.npy", WHOLE).replace(b"\xf0\x3f", b"\xf1\x3f", 1), "damaged"),
    "long.safetensors": (b"\xff" * 7 + b"\x00{}", "cannot be"),
    "claims.safetensors": (safetensors_bytes([10**10], 4 * 10**10), "is cut"),
    "shape.safetensors": (safetensors_bytes([10**10], 8), "does not fit"),
    "text.safetensors": (safetensors_bytes(["2"], 8), "damaged"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_input_gets_a_message_and_no_large_allocation(tmp_path, explore, name):
    (tmp_path / "good.npy").write_bytes(WHOLE)
    (tmp_path / name).write_bytes(BAD[name][0])
    explore("diff", tmp_path / "good.npy", tmp_path / "good.npy")
    tracemalloc.start()
    try:
        said = explore("diff", tmp_path / "good.npy", tmp_path / name, status=2).err
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()
    assert name in said and BAD[name][1] in said


def test_an_array_that_is_not_compared_keeps_the_check_from_passing(tmp_path, explore):
    np.savez(tmp_path / "a.npz", x=np.ones(2), names=np.array(["a"]))
    assert "not numbers" in explore("diff", tmp_path / "a.npz", tmp_path / "a.npz", "--check", status=2).err


def test_every_export_carries_the_result(tmp_path, explore):
    name = "<b>|x"
    old = np.random.default_rng(0).uniform(1, 2, (20, 33))
    np.savez(tmp_path / "old.npz", fine=old, **{name: old})
    np.savez(tmp_path / "new.npz", fine=old, **{name: old * (np.arange(33) < 32)})

    def export(format, *which):
        paths = tmp_path / "new.npz", "--baseline", tmp_path / "old.npz"
        return explore("export", *paths, *(which or ["--all"]), "--format", format).out

    assert "new is zero in all 20 wrong elements" in export("md") and r"\<b\>\|x" in export("md")
    assert 'class="map' in export("html") and "<b>" not in export("html")
    assert len(list(csv.DictReader(io.StringIO(export("csv"))))) == 20
    assert [len(case) for case in ElementTree.fromstring(export("junit")).iter("testcase")] == [0, 1]
    assert "20 of 660 wrong" in export("text")
    assert json.loads(export("json", "--match", "FINE"))["change"] == "same"
    assert "being read" in explore("export", tmp_path / "new.npz", "--all", "-o", tmp_path / "new.npz", status=2).err


def test_a_summary_of_logs_with_no_numbers_does_not_import_numpy():
    code = (
        "import sys; from explorer.cli.main import run; run(['summary', sys.argv[1]]); sys.exit('numpy' in sys.modules)"
    )
    log = CASES / "recorded/pytest-segfault/log"
    subprocess.run([sys.executable, "-c", code, log], check=True, capture_output=True)


def test_a_folder_of_many_archives_does_not_run_out_of_open_files(tmp_path):
    for number in range(80):
        np.savez(tmp_path / f"{number}.npz", x=np.ones(2))
    script = 'ulimit -n 40; exec "$0" -m explorer diff "$1" "$1" --check'
    subprocess.run(["sh", "-c", script, sys.executable, tmp_path], check=True, capture_output=True)


def test_what_arrays_cannot_be_asked_for_is_refused(explore):
    port = SAMPLES / "tensors/port.npz"
    assert "only on this machine" in explore("diff", "box:old.npy", port, status=2).err
    assert "cannot be exported as sqlite" in explore("export", port, "--all", "--format", "sqlite", status=2).err
    assert "diff OLD NEW" in explore(port, port, status=2).err
