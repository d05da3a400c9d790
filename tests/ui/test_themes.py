import json

import pytest

from explorer.errors import ExploreError
from explorer.folders import config_folder
from explorer.ui import styles
from explorer.ui.settings import read_settings, remember
from explorer.ui.theme import built_in, choose_theme, load_themes


@pytest.fixture
def themes(tmp_path, monkeypatch):
    for name in ("NO_COLOR", "COLORTERM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TERM", "xterm-256color")
    return load_themes(tmp_path)[0]


def test_every_built_in_theme_has_every_style(themes):
    assert set(themes) == {"dark", "light", "16-colour", "colour-blind"}
    for theme in themes.values():
        assert theme.styles.keys() == themes["dark"].styles.keys()
        assert theme.for_textual().to_color_system().generate()["background"]


def test_sixteen_colours_use_no_others_and_survive_no_color(themes):
    styles = themes["16-colour"].styles
    colors = [color for style in styles.values() for color in (style.color, style.bgcolor) if color]
    assert all(color.is_default or color.number < 16 for color in colors)
    for name in ("cursor", "cursor_blurred", "match", "hit", "current_hit", "changed", "tab", "tab_focused"):
        assert styles[name].reverse or styles[name].underline, name


def test_a_theme_may_have_an_upper_case_ending_and_a_byte_order_mark(tmp_path):
    (tmp_path / "Mine.TOML").write_text('extends = "light"\r\n', encoding="utf-8-sig")
    themes, problems = load_themes(tmp_path)
    assert problems == [] and not themes["Mine"].dark


def test_a_users_theme_changes_only_what_it_names(tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "light"\n[colors]\nbad = "#ff0000"\n')
    themes, problems = load_themes(tmp_path)
    assert problems == []
    assert themes["mine"].styles["changed"].color.name == "#ff0000"
    assert themes["mine"].styles["good"] == themes["light"].styles["good"]
    assert not themes["mine"].dark


@pytest.mark.parametrize(
    "text", [b"[colors", b'[colors]\nbad = "nope"', b'[styles]\nkey = "on"', b"colors = 3", b'extends = "x"', b"\xff"]
)
def test_a_bad_theme_is_reported_and_the_others_load(tmp_path, text):
    (tmp_path / "broken.toml").write_bytes(text)
    themes, problems = load_themes(tmp_path)
    assert "broken" not in themes and "dark" in themes
    assert len(problems) == 1 and "broken.toml" in problems[0]


@pytest.mark.parametrize(
    ("term", "expected"),
    [("xterm", "16-colour"), ("screen", "16-colour"), ("linux", "16-colour"), ("tmux-256color", "light")],
)
def test_the_terminal_outranks_a_remembered_theme_but_not_the_flag(themes, monkeypatch, term, expected):
    monkeypatch.setenv("TERM", term)
    assert choose_theme(themes, None, "light") == expected
    assert choose_theme(themes, "color-blind", "light") == "colour-blind"


def test_an_unknown_theme_names_the_known_ones(themes):
    assert choose_theme(themes, None, ["deleted"]) == "dark"
    with pytest.raises(ExploreError, match="light"):
        choose_theme(themes, "neon", None)


def test_settings_keep_what_a_later_release_wrote():
    config_folder().mkdir()
    (config_folder() / "settings.json").write_text(json.dumps({"version": 7, "later": [1]}))
    remember("theme", "light")
    assert read_settings() == {"version": 7, "later": [1], "theme": "light"}


def test_damaged_settings_are_not_overwritten():
    config_folder().mkdir()
    (config_folder() / "settings.json").write_text("{oops")
    with pytest.raises(ExploreError, match=r"settings\.json"):
        remember("theme", "light")
    assert (config_folder() / "settings.json").read_text() == "{oops"


def test_ascii_keeps_widths_and_meaning():
    styles.use(built_in(), ascii_only=True)
    try:
        assert styles.plain("atol ≥ 3 ×2…") == "atol >= 3 x2..."
        assert styles.ascii_cells("╭─✗ 日é") == "+-x ???"
        assert styles.bar(0.001, 4) == "#   "
    finally:
        styles.use(built_in(), ascii_only=False)
