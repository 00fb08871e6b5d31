"""The look that every plot shares. Nothing here touches pyplot or matplotlib's global settings.

@house_style
def plot_error(table):
    figure, axes = new_figure()
    axes.plot(table["load"], table["error"], label=label(table["model"].iloc[0]))
    return figure
"""

import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, findfont, findSystemFonts, fontManager, get_font
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from sdrank.data.errors import some

INK = "#1c2733"
MUTED = "#5d6b79"
FAINT = "#e1e6eb"
GREY = "#98a4b0"
BLUE = "#1f5fa8"
AMBER = "#c77700"
GREEN = "#1a7a5a"
RED = "#b5382e"
PALETTE = (BLUE, AMBER, GREEN, RED, "#7a52a8", "#3aa6c9", "#c2569a", MUTED, "#8a8a1e", INK)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "*")
"""Use these beside the colours, so that series can be told apart in black and white."""

_FONT = "DejaVu Sans"
"""It ships with matplotlib, and lacks the Asian scripts."""

_Arguments = ParamSpec("_Arguments")
_Returned = TypeVar("_Returned")

_SETTINGS: dict[Any, Any] = {
    "font.family": _FONT,
    "font.size": 9,
    "text.color": INK,
    "text.usetex": False,
    "text.parse_math": True,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.edgecolor": GREY,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "lines.linewidth": 1.6,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "savefig.dpi": 150,
    # Text stays text in an SVG file, and the same figure gives the same ids.
    "svg.fonttype": "none",
    "svg.hashsalt": "sdrank",
}


def house_style(draw: Callable[_Arguments, _Returned]) -> Callable[_Arguments, _Returned]:
    """Decorate a function that draws, so that what it draws has the house style."""

    @wraps(draw)
    def styled(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Returned:
        with rc_context(_SETTINGS):
            return draw(*args, **kwargs)

    return styled


class _StyledFigure(Figure):
    """Ticks are made and fonts are chosen only on saving, so that needs the style too."""

    @house_style
    def savefig(self, *args: Any, **kwargs: Any) -> None:
        super().savefig(*args, **kwargs)

    def draw(self, renderer: RendererBase) -> None:
        ticks = [
            tick for one in self.axes for tick in one.get_xticklabels() + one.get_yticklabels()
        ]
        texts = [*ticks, *self.findobj(Text)]
        letters = {ord(letter) for text in texts for letter in text.get_text() if letter > "~"}
        families = _families_for(frozenset(letters))
        for text in texts:
            if not text.get_text().isascii():
                text.set_fontfamily(families)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            super().draw(renderer)


@cache
def _families_for(letters: frozenset[int]) -> list[str]:
    """The house font, and then installed fonts that have the letters that it lacks."""
    families, missing = [_FONT], letters.difference(get_font(findfont(_FONT)).get_charmap())
    for font in _installed_fonts() if missing else ():
        if found := {letter for letter in missing if get_font(font.fname).get_char_index(letter)}:
            families.append(font.name)
            missing -= found
    if missing:
        warnings.warn(
            f"No installed font has {some(sorted(map(chr, missing)))}. Install a font for that "
            "script, such as one of the Noto family, or save the plot as SVG.",
            stacklevel=1,
        )
    return families


@cache
def _installed_fonts() -> list[FontEntry]:
    """One upright font of each family, those without serifs first."""
    # matplotlib lists the fonts once, and would miss any that was installed since.
    for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError):
            fontManager.addfont(path)
    fonts = {
        font.name: font
        for font in fontManager.ttflist
        # Last Resort claims every letter, and draws a box for it.
        if font.style == "normal" and Path(font.fname).exists() and "Last" not in font.name
    }
    return sorted(fonts.values(), key=lambda font: ("Sans" not in font.name, font.name))


@house_style
def new_grid(
    rows: int, columns: int, width: float = 9.0, height: float = 4.0, **options: Any
) -> tuple[Figure, list[Axes]]:
    """A figure of that size in inches, and its axes row by row. `options` go to `subplots`."""
    figure = _StyledFigure(figsize=(width, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def new_figure(width: float = 7.0, height: float = 4.0) -> tuple[Figure, Axes]:
    """A figure of that size in inches, and its one set of axes."""
    figure, (axes,) = new_grid(1, 1, width, height)
    return figure, axes


def label(name: object, most: int = 40) -> str:
    """A user's text for a plot: on one line, at most `most` characters, and never a formula."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    if len(text) > most:
        # Names that differ often do so only at the end.
        tail = most // 4
        text = f"{text[: most - tail - 1]}…{text[len(text) - tail :]}"
    # A legend leaves out any label that starts with an underscore.
    return (f" {text}" if text.startswith("_") else text).replace("$", r"\$")
