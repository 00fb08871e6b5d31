"""One name for each item and judge, however it was typed."""

import re
import unicodedata
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from sdrank.data.arrays import Ints, Names
from sdrank.data.errors import InputError, some
from sdrank.data.notices import Notice, Use
from sdrank.io.tables.columns import Column, name_key


class Roster(NamedTuple):
    """Sorted names, and each row's position among them, which is -1 for a blank."""

    names: Names
    codes: Ints

    def each(self) -> Names:
        """Each row's name."""
        return np.append(self.names, "")[self.codes]


def roster(column: Column, kind: str, exact: bool, notices: list[Notice]) -> Roster:
    """Number the names in sorted order. Of several spellings, the commonest is kept."""
    together, keys = "\0".join(["", *column.texts]), column.name_keys
    is_plain = exact or together in (keys, keys.upper())
    if not is_plain and len(set(keys.split("\0")[1:])) < len(column.texts):
        column = _respelt(column, kind, notices)
    order, blanks = pc.sort_indices(column.encoded[1]).to_numpy(), column.blank.any()
    position = np.empty(len(order), dtype=np.int64)
    position[order] = np.arange(len(order)) - blanks
    names = np.fromiter(column.texts, object, len(order))[order[int(blanks) :]]
    if not together.isascii() or "'" in together:
        plain = re.sub("[\u0300-\u036f'’ ]", "", unicodedata.normalize("NFKD", "\0".join(names)))
        is_alike = pd.Series(plain.casefold().split("\0")[: len(names)]).duplicated(keep=False)
        if is_alike.any():
            text = f"These look alike, and count as different {kind}s: {some(names[is_alike])}."
            notices.append(Notice(text, "Spell them alike if they are one.", code="similar-names"))
    return Roster(names, position[column.codes])


def _respelt(column: Column, kind: str, notices: list[Notice]) -> Column:
    spellings = defaultdict(list)
    for _, text in sorted(zip((-np.bincount(column.codes)).tolist(), column.texts, strict=True)):
        spellings[name_key(text)].append(text)
    merged = sorted(texts for texts in spellings.values() if len(texts) > 1)
    for usual, other in ((texts[0], other) for texts in merged for other in texts[1:]):
        if all(one != two for one, two in zip(_forms(usual), _forms(other), strict=True)):
            problem = f"{usual!r} and {other!r} could be one name or two."
            cure = "Spell them alike, or add ", Use(exact_names=True), " if they are two."
            raise InputError(problem, *cure, code="unclear-spelling", place=other)
    if merged:
        lists = some(" = ".join(map(repr, texts)) for texts in merged)
        text = f"Names that differ only in case, spacing or full stops are one {kind}: {lists}."
        notices.append(
            Notice(text, Use(exact_names=True), " keeps them apart.", code="merged-names")
        )
    return Column.of(spellings[name_key(text)][0] for text in column.texts).take(column.codes)


def _forms(name: str) -> tuple[list[str], list[str]]:
    """The name's words, and its letters as they are. With neither, 'Li Na' is not 'Lina'."""
    name = unicodedata.normalize("NFKC", name)
    return re.findall(r"[^\W\d]+|\d+", name.casefold()), re.findall(r"\d+|\w", name)


def positions(names: Names, texts: list[str], exact: bool) -> Ints:
    """Where each text stands among the names, or -1."""
    known = {name: at for at, name in enumerate(names.tolist())}
    found = [known.get(text, -1) for text in texts]
    if not exact and -1 in found:
        loose = {name_key(name): at for name, at in known.items()}
        found = [known.get(text, loose.get(name_key(text), -1)) for text in texts]
    return np.array(found, dtype=np.int64)


def one_each(owners: Roster, column: Column) -> tuple[Names, Ints]:
    """Each name's last text in the column, or ''; and the rows that say otherwise."""
    owner = np.where(column.blank, -1, owners.codes)
    last = np.full(len(owners.names) + 1, -1)
    last[owner] = column.codes
    texts = np.array([*column.texts, ""], dtype=object)
    rows = np.flatnonzero((last[owner] != column.codes) & (owner >= 0))
    if len(rows):
        spelling = pd.factorize(np.array(list(map(name_key, texts)), dtype=object))[0]
        rows = rows[spelling[last[owner[rows]]] != spelling[column.codes[rows]]]
    return texts[last[:-1]], rows
