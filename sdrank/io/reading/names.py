"""One name for each item and judge, however it was typed."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from sdrank.data.arrays import Ints, Names
from sdrank.data.errors import InputError, some
from sdrank.io.reading.table import Labels, folded


class Roster(NamedTuple):
    """Sorted names, each row's position among them, and the spellings that became one name."""

    names: Names
    codes: Ints
    merged: list[list[str]]

    def require_plain_merges(self, source: str) -> None:
        """Refuse 'Li Na' beside 'Lina': without the space or the capital it is another name."""
        for usual, *others in self.merged:
            for other in others:
                if not any(key(usual) == key(other) for key in (_words, _capitals)):
                    raise InputError(
                        f"{source}: {usual!r} and {other!r} could be one name or two. Spell them "
                        "alike, or add --exact-names to keep them apart."
                    )

    def notices(self, kind: str) -> list[str]:
        """Say which spellings were merged."""
        if not self.merged:
            return []
        lists = some(" = ".join(map(repr, spellings)) for spellings in self.merged)
        return [
            f"Names that differ only in case or spacing were read as one {kind}: {lists}. "
            "--exact-names keeps them apart."
        ]


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d]+|\d+", name.casefold())


def _capitals(name: str) -> list[str]:
    return re.findall(r"\d+|\S", name)


def roster(labels: Labels, exact: bool) -> Roster:
    """Number the names in sorted order. Of several spellings, the commonest stands for all."""
    texts, codes = labels.texts, labels.codes
    merged: list[list[str]] = []
    if not exact and _may_clash(texts):
        texts, merged = _respelt(labels)
    if (merged or not labels.are_distinct) and len(set(texts)) < len(texts):
        first = {text: at for at, text in enumerate(dict.fromkeys(texts))}
        codes, texts = np.array([first[text] for text in texts])[codes], list(first)
    count = len(texts)
    order = _order(texts)
    position = np.empty(count, dtype=np.int64)
    position[order] = np.arange(count)
    return Roster(np.fromiter(texts, object, count)[order], position.take(codes), merged)


def _order(texts: list[str]) -> Ints:
    """The order that sorts the texts. Ids of up to eight bytes sort faster as numbers."""
    if len(texts) > 200 and max(map(len, texts)) <= 8 and "".join(texts).isascii():
        return np.array(texts, dtype="S8").view(">u8").astype(np.uint64).argsort()
    return np.fromiter(sorted(range(len(texts)), key=texts.__getitem__), np.int64, len(texts))


def _may_clash(texts: list[str]) -> bool:
    # One string is searched far faster than many.
    together, count = "\0".join(texts), len(texts)
    if together.isascii():
        spaced = " " in together or "\t" in together or "\n" in together or "\r" in together
        if not spaced and (together == together.upper() or together == together.lower()):
            return False
    return len(set(folded(together).split("\0"))) < count or together.count("\0") >= count


def _respelt(labels: Labels) -> tuple[list[str], list[list[str]]]:
    uses: defaultdict[str, defaultdict[str, int]] = defaultdict(lambda: defaultdict(int))
    keys = list(map(folded, labels.texts))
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
        loose = {folded(name): at for name, at in known.items()}
        found = [known.get(text, loose.get(folded(text), -1)) for text in texts]
    return np.array(found, dtype=np.int64)
