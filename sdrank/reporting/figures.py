"""A figure becomes markup that can sit inside the page."""

import re
import warnings
from io import StringIO

from markupsafe import Markup
from matplotlib.figure import Figure

_TAG = re.compile("<[^>]+>")
_NOT_NEEDED = re.compile(r' xmlns(?::\w+)?="[^"]*"|(?<=<g) id="[^"]*"')
_ID = re.compile(r'( id="|href="#|url\(#)')


def inline(figure: Figure, name: str) -> Markup:
    """The figure as SVG, with `name` before its ids so that they are unique in the page."""
    stream = StringIO()
    with warnings.catch_warnings():
        # The text stays text, and the browser draws it with fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(
            stream, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    drawing = stream.getvalue()

    def tidied(tag: re.Match[str]) -> str:
        return _ID.sub(rf"\1{name}-", _NOT_NEEDED.sub("", tag[0]))

    return Markup(_TAG.sub(tidied, drawing[drawing.index("<svg") :]))
