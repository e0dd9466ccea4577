"""Type for print: one font, users' text as plain text, and its width before it is drawn."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.textpath import TextToPath

from ..core.prepare.text import printable

SIZE = 7.0  # points, as are all lengths
LINE = 9.0
INK = "#1B1B1B"
SOFT = "#5A5F66"
_WANTED = ("Arial", "Helvetica", "Liberation Sans", "DejaVu Sans")
# Hinting at a low resolution sets text a little wider than its outlines.
_SLACK = 1.03


@cache
def _families() -> list[str]:
    installed = {font.name for font in fontManager.ttflist}
    return [name for name in _WANTED if name in installed]


@lru_cache(4096)
def _fallback(letter: str) -> str:
    """An installed font that has a letter which the usual ones lack, such as a Chinese one."""
    fonts = sorted(
        fontManager.ttflist, key=lambda f: (f.name not in _WANTED, "Sans" not in f.name, f.name)
    )
    for font in fonts:
        with suppress(OSError, RuntimeError):
            if "Last Resort" not in font.name and get_font(font.fname).get_char_index(ord(letter)):
                return font.name
    return _families()[0]


def _families_for(text: str) -> list[str]:
    others = (_fallback(letter) for letter in text if letter > "\u024f")
    return [*dict.fromkeys([*_families(), *others]), "sans-serif"]


def look(
    text: str = "", *, bold: bool = False, colour: str = INK, size: float = SIZE
) -> dict[str, Any]:
    """The properties for this text, whatever the user's rcParams. ``$`` never starts a formula."""
    font = {"fontfamily": _families_for(text), "fontsize": size}
    font["fontweight"] = "bold" if bold else "normal"
    return font | {"color": colour, "parse_math": False, "usetex": False}


@lru_cache(4096)
def _advance(letter: str, bold: bool) -> float:
    letter = printable(letter)
    font = FontProperties(
        family=_families_for(letter), weight="bold" if bold else "normal", size=SIZE
    )
    measure = TextToPath().get_text_width_height_descent
    return measure(f"|{letter}|", font, False)[0] - measure("||", font, False)[0]


def width_of(text: str, *, bold: bool = False) -> float:
    return _SLACK * sum(_advance(letter, bold) for letter in text)


def widest(texts: Iterable[str], *, bold: bool = False) -> float:
    return max((width_of(text, bold=bold) for text in texts), default=0)


def wrapped(text: str, room: float, *, bold: bool = False, split: bool = True) -> list[str]:
    """All of the text, in lines. A word that is too long for one is ``split``, at a sign if any."""

    def fits(line: str) -> bool:
        return width_of(line, bold=bold) <= room + 1e-6

    lines = [""]
    for word in filter(None, printable(text).split(" ")):
        parts = [word] if fits(word) else re.findall(r"[^-_/+.]*[-_/+.]*", word)
        pieces = [
            piece for part in parts for piece in ([part] if fits(part) or not split else part)
        ]
        for at, piece in enumerate(filter(None, pieces)):
            longer = f"{lines[-1]}{' ' * (at == 0)}{piece}" if lines[-1] else piece
            lines[-1:] = [longer] if fits(longer) or not lines[-1] else [lines[-1], piece]
    return lines if lines[0] else []


def percentage(share: float) -> str:
    return "" if np.isnan(share) else f"{share:.0%}"


def p_value(p: float) -> str:
    """As journals print it: ``0.43``, ``0.012`` or ``<0.001``."""
    if np.isnan(p):
        return ""
    return "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_phrase(p: float) -> str:
    words = "p < 0.001" if p < 0.001 else f"p = {p_value(p)}"
    return words.replace(" ", "\u00a0")
