"""Reads themes from TOML files. Built-in themes and the user's own share the format."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import tomli
from rich.color import Color, ColorParseError
from rich.errors import StyleSyntaxError
from rich.style import Style
from textual.message import Message
from textual.theme import Theme

from explorer.errors import ExploreError
from explorer.text import one_line

DEFAULT = "dark"
SIXTEEN = "16-colour"
MAX_THEME_BYTES = 64 << 10
_RICH_TERMINALS = ("256color", "direct", "truecolor", "kitty", "ghostty", "alacritty", "wezterm", "foot")


@dataclass
class ThemeChosen(Message):
    name: str


@dataclass(frozen=True, slots=True)
class Palette:
    """One theme: its colours, and the named styles that panes draw with."""

    name: str
    description: str
    dark: bool
    ansi: bool
    colors: dict[str, Color]
    styles: dict[str, Style]

    def for_textual(self) -> Theme:
        css = {name: _css(color, self.ansi) for name, color in self.colors.items()}
        variables = {f"scrollbar{state}": css["muted"] for state in ("", "-hover", "-active")}
        variables |= {f"scrollbar-background{state}": css["background"] for state in ("", "-hover", "-active")}
        variables |= {
            "scrollbar-corner-color": css["background"],
            "border": css["accent"],
            "border-blurred": css["border"],
            "text-muted": css["muted"],
            "ansi-background": "ansi_black",
            "ansi-foreground": "ansi_white",
        }
        return Theme(
            name=self.name,
            primary=css["accent"],
            secondary=css["special"],
            accent=css["accent"],
            warning=css["warn"],
            error=css["bad"],
            success=css["good"],
            foreground=css["foreground"],
            background=css["background"],
            surface=css["surface"],
            panel=css["surface"],
            dark=self.dark,
            ansi=self.ansi,
            variables=variables,
        )


def _css(color: Color, ansi: bool) -> str:
    if color.is_default or (ansi and color.number is not None and color.number < 16 and "(" not in color.name):
        return f"ansi_{color.name}"
    return color.get_truecolor().hex


def _built_in_folder() -> Path:
    # A wheel carries themes/ inside the package; a checkout has it beside the package.
    package = Path(__file__).resolve().parent.parent
    return package / "themes" if (package / "themes").is_dir() else package.parent / "themes"


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file() or path.stat().st_size > MAX_THEME_BYTES:
        raise ValueError(f"not a file of at most {MAX_THEME_BYTES >> 10} KiB")
    return tomli.loads(path.read_text(encoding="utf-8-sig"))


@cache
def _built_in() -> dict[str, dict[str, Any]]:
    return {path.stem: _read(path) for path in sorted(_built_in_folder().glob("*.toml"))}


def _section(layers: list[dict[str, Any]], key: str) -> dict[str, str]:
    merged: dict[str, str] = {}
    for layer in layers:
        section = layer.get(key, {})
        if not isinstance(section, dict) or not all(isinstance(value, str) for value in section.values()):
            raise ValueError(f"[{key}] must hold strings")
        merged |= section
    return merged


def _palette(name: str, data: dict[str, Any]) -> Palette:
    base = data.get("extends", DEFAULT)
    if not isinstance(base, str) or base not in _built_in():
        raise ValueError(f"extends must be one of {', '.join(_built_in())}")
    layers = [_built_in()[DEFAULT], _built_in()[base], data]
    flags = layers[0] | layers[1] | data
    colors = _section(layers, "colors")
    return Palette(
        name=name,
        description=one_line(str(data.get("description", "Your own theme"))),
        dark=bool(flags.get("dark")),
        ansi=bool(flags.get("ansi")),
        colors={key: Color.parse(value) for key, value in colors.items()},
        styles={
            key: Style.parse(" ".join(colors.get(word, word) for word in value.split()))
            for key, value in _section(layers, "styles").items()
        },
    )


def built_in(name: str = DEFAULT) -> Palette:
    return _palette(name, _built_in()[name])


def load_themes(user_folder: Path) -> tuple[dict[str, Palette], list[str]]:
    """Return every usable theme by name, and a sentence for each of the user's files that is not one."""
    themes = {name: built_in(name) for name in _built_in()}
    problems = []
    for path in sorted(user_folder.glob("*.[tT][oO][mM][lL]")):
        try:
            themes[path.stem] = _palette(path.stem, _read(path))
        except (OSError, ValueError, RecursionError, ColorParseError, StyleSyntaxError) as error:
            problems.append(one_line(f"The theme {path} was not loaded: {error}"))
    return themes, problems


def needs_ascii(environ: Mapping[str, str]) -> bool:
    """Whether the user's locale is one that is not UTF-8."""
    # Python rewrites a C locale in LC_CTYPE, and turns on UTF-8 mode when it does.
    coerced = sys.flags.utf8_mode and environ.get("LC_CTYPE") in ("C.UTF-8", "C.utf8", "UTF-8")
    names = ("LC_ALL", "LANG") if coerced and environ.get("LANG") else ("LC_ALL", "LC_CTYPE", "LANG")
    locale = next((environ[name] for name in names if environ.get(name)), "")
    return bool(locale) and "utf8" not in locale.lower().replace("-", "")


def has_few_colors(environ: Mapping[str, str]) -> bool:
    term = environ.get("TERM", "")
    if term == "linux":
        return True
    many = environ.get("COLORTERM") in ("truecolor", "24bit") or any(word in term for word in _RICH_TERMINALS)
    return bool(term) and not many


def choose_theme(themes: Mapping[str, Palette], asked: str | None, remembered: object) -> str:
    """Pick the theme to start with. A remembered one is passed over on a terminal that cannot draw it."""
    if asked is not None:
        asked = asked if asked in themes else asked.replace("color", "colour")
        if asked not in themes:
            raise ExploreError(f"no theme is named {one_line(asked)}; choose from {', '.join(themes)}")
    if os.environ.get("NO_COLOR"):
        return SIXTEEN
    if asked is not None:
        return asked
    few = has_few_colors(os.environ)
    if isinstance(remembered, str) and remembered in themes and (themes[remembered].ansi or not few):
        return remembered
    return SIXTEEN if few else DEFAULT
