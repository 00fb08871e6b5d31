"""One name for each item and judge, however it was typed."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sdrank.data.arrays import Ints, Names
from sdrank.data.errors import InputError, some
from sdrank.data.notices import Notice, Use
from sdrank.io.tables.table import Labels, name_key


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
                        f"{source}: {usual!r} and {other!r} could be one name or two.",
                        *("Spell them alike, or add ", Use(exact_names=True), " if they are two."),
                        code="unclear-spelling",
                        place=other,
                    )

    def notices(self, kind: str) -> Iterator[Notice]:
        """Say which spellings were merged, and which others look alike."""
        if self.merged:
            lists = some(" = ".join(map(repr, spellings)) for spellings in self.merged)
            text = f"Names that differ only in case, spacing or full stops are one {kind}: {lists}."
            yield Notice(text, Use(exact_names=True), " keeps them apart.", code="merged-names")
        together = "\0".join(self.names.tolist())
        if not together.isascii() or "'" in together:
            plain = re.sub("[\u0300-\u036f'’ ]", "", unicodedata.normalize("NFKD", together))
            keys = pd.Series(plain.casefold().split("\0")[: len(self.names)])
            if len(alike := self.names[keys.duplicated(keep=False)]):
                text = f"These count as different {kind}s, though they look alike: {some(alike)}."
                yield Notice(text, "Spell them alike if they are one.", code="similar-names")


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d]+|\d+", unicodedata.normalize("NFKC", name).casefold())


def _capitals(name: str) -> list[str]:
    return re.findall(r"\d+|\w", unicodedata.normalize("NFKC", name))


def roster(labels: Labels, exact: bool) -> Roster:
    """Number the names in sorted order, with -1 for a blank. The commonest spelling is kept."""
    texts, codes = labels.texts, labels.codes
    merged: list[list[str]] = []
    if not exact and _may_clash(texts):
        texts, merged = _respelt(labels)
        labels = Labels.of(codes, texts)
        texts, codes = labels.texts, labels.codes
    count = len(texts)
    order = _order(texts)
    position = np.empty(count, dtype=np.int64)
    position[order] = np.arange(count) - labels.has_blanks
    names = np.fromiter(texts, object, count)[order[int(labels.has_blanks) :]]
    return Roster(names, position.take(codes), merged)


def _order(texts: list[str]) -> Ints:
    """The order that sorts the texts. Ids of up to eight bytes sort faster as numbers."""
    if len(texts) > 200 and max(map(len, texts)) <= 8 and "".join(texts).isascii():
        return np.array(texts, dtype="S8").view(">u8").astype(np.uint64).argsort()
    return pc.sort_indices(pa.array(texts, pa.string())).to_numpy()


def _may_clash(texts: list[str]) -> bool:
    # One string is searched far faster than many.
    together, count = "\0".join(texts), len(texts)
    if together.isascii():
        is_plain = not any(mark in together for mark in " \t\n\r.,;")
        if is_plain and (together == together.upper() or together == together.lower()):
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
