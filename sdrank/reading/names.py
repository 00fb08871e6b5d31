"""One name for each item and judge, however it was typed."""

import unicodedata
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sdrank.arrays import Ints, Names
from sdrank.errors import some
from sdrank.reading.table import Labels, folded


class Roster(NamedTuple):
    """Sorted names, each row's position among them, and the spellings that became one name."""

    names: Names
    codes: Ints
    merged: list[list[str]]

    def notices(self, kind: str) -> list[str]:
        """Say which spellings were merged."""
        if not self.merged:
            return []
        lists = some(" = ".join(map(repr, spellings)) for spellings in self.merged)
        return [
            f"Names that differ only in case or spacing were read as one {kind}: {lists}. "
            "--exact-names keeps them apart."
        ]


def name_key(name: str) -> str:
    """What is left of a name without its case, spacing and way of encoding accents."""
    return folded(unicodedata.normalize("NFC", name))


def roster(labels: Labels, exact: bool) -> Roster:
    """Number the names in sorted order. Of several spellings, the commonest stands for all."""
    texts, codes = labels.texts, labels.codes
    merged: list[list[str]] = []
    # One string is searched far faster than many.
    together = "\0".join(texts)
    if not exact and _may_clash(together, len(texts)):
        texts, merged = _respelt(labels)
    listed = pa.array(texts if together.isascii() else [_utf8(t) for t in texts], pa.binary())
    order = pc.sort_indices(listed)
    ordered = listed.take(order)
    is_new = np.ones(len(texts), dtype=bool)
    is_new[1:] = pc.not_equal(ordered[1:], ordered[:-1]).to_numpy(zero_copy_only=False)
    order = order.to_numpy().astype(np.int64)
    position = np.empty(len(texts), dtype=np.int64)
    position[order] = np.cumsum(is_new) - 1
    return Roster(np.array(texts, dtype=object)[order[is_new]], position[codes], merged)


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _may_clash(together: str, count: int) -> bool:
    if together.isascii():
        spaced = any(space in together for space in " \t\n\r")
        if not spaced and together in (together.upper(), together.lower()):
            return False
    return len(set(name_key(together).split("\0"))) < count or together.count("\0") >= count


def _respelt(labels: Labels) -> tuple[list[str], list[list[str]]]:
    uses: defaultdict[str, defaultdict[str, int]] = defaultdict(lambda: defaultdict(int))
    keys = list(map(name_key, labels.texts))
    counts = np.bincount(labels.codes, minlength=len(keys)).tolist()
    for key, text, count in zip(keys, labels.texts, counts, strict=True):
        uses[key][text] += count
    spellings = {
        key: [text for _, text in sorted((-count, text) for text, count in used.items())]
        for key, used in uses.items()
    }
    merged = sorted(texts for texts in spellings.values() if len(texts) > 1)
    return [spellings[key][0] for key in keys], merged


def positions(names: Names, texts: list[str], exact: bool) -> Ints:
    """Where each text stands among the names, or -1."""
    known = {name: at for at, name in enumerate(names.tolist())}
    found = [known.get(text, -1) for text in texts]
    if not exact and -1 in found:
        loose = {name_key(name): at for name, at in known.items()}
        found = [known.get(text, loose.get(name_key(text), -1)) for text in texts]
    return np.array(found, dtype=np.int64)
