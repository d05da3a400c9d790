import pytest

from scripts.circles import find_circle


@pytest.mark.parametrize(
    ("back", "expected"),
    [
        ("", set()),
        ("def late():\n    import ring.a", {"ring.a", "ring.b"}),
        ("import typing\nif typing.TYPE_CHECKING:\n    import ring", {"ring", "ring.a", "ring.b"}),
    ],
)
def test_late_and_type_only_imports_close_a_circle(tmp_path, monkeypatch, back, expected):
    (tmp_path / "ring").mkdir()
    for name, text in {"__init__": "import ring.a", "a": "import ring.b", "b": back}.items():
        (tmp_path / "ring" / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    assert set(find_circle("ring")) == expected
