"""Who gave which item what score."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from sdrank.data.arrays import Floats, Ints, Mask, Names
from sdrank.data.errors import counted
from sdrank.data.limits import DENSE_CELLS
from sdrank.data.notices import Notice
from sdrank.data.options import SettingsFile
from sdrank.data.ranks import competition_ranks

_BY_REVIEW = ("item", "judge", "score", "confidence", "criteria", "round", "time", "comments")
_BY_NAME = {"item_group": "", "judge_group": "", "category": "", "reached": 0, "withdrawn": False}


def _no_codes() -> Ints:
    return np.empty(0, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Comparisons:
    """Judges' statements that one item is better than another, by `margin` points if not NaN."""

    better: Ints = field(default_factory=_no_codes)
    worse: Ints = field(default_factory=_no_codes)
    judge: Ints = field(default_factory=_no_codes)
    margin: Floats = field(default_factory=lambda: np.empty(0))

    def __len__(self) -> int:
        return len(self.better)

    def select(self, keep: Mask) -> Comparisons:
        """The statements where `keep` is true."""
        return Comparisons(self.better[keep], self.worse[keep], self.judge[keep], self.margin[keep])


@dataclass(frozen=True)
class Origin:
    """The arguments of `read_ratings`, as plain data: paths as they were given, and keywords."""

    files: tuple[str, ...]
    options: Mapping[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Ratings:
    """Reviews as parallel arrays, sorted by judge and then by item, one to a cell.

    `item` and `judge` are positions in `items` and `judges`, which are sorted, so the order of
    a file's rows leaves no trace. Both lists may hold names that have no review. Groups and
    categories have one entry a name, and "" where it is not known.
    """

    items: Names
    judges: Names
    item: Ints
    judge: Ints
    score: Floats
    confidence: Floats
    item_group: Names | None = None
    judge_group: Names | None = None
    category: Names | None = None
    comparisons: Comparisons = field(default_factory=Comparisons)
    conflicts: frozenset[tuple[str, str]] = frozenset()
    """The (item, judge) pairs that must never be asked for."""
    source: str = "the ratings"
    summary: str = ""
    """One line on what was read, and how."""
    notices: tuple[Notice, ...] = ()
    locate: Callable[[str, str], str] | None = None
    """Where the source has the review of an item by a judge, for messages."""
    criteria: pd.DataFrame | None = None
    """A row a review and a column a criterion: the marks as given, with NaN for a blank."""
    weights: Mapping[str, float] = field(default_factory=dict)
    """Each criterion's weight in the score. There are none if the source has its own total."""
    maxima: Mapping[str, float] = field(default_factory=dict)
    """The greatest mark of each criterion, where the rubric states it."""
    round: Names | None = None
    """The name of each review's round."""
    time: NDArray[np.datetime64] | None = None
    """When each review was given, or NaT."""
    comments: pd.DataFrame | None = None
    """A row a review and a column of text for each heading. Some may be for the chair alone."""
    item_columns: pd.DataFrame | None = None
    """A row an item: what else the source says of it, such as a title or a school, as text."""
    outstanding: frozenset[tuple[str, str]] = frozenset()
    """The (item, judge) pairs that have a row of their own and no score yet."""
    files: tuple[str, ...] = ()
    """Every file that was read."""
    origin: Origin | None = None
    """How to read these ratings again, if they came from files alone."""
    competition: SettingsFile | None = None
    """The competition file that named the source. Its settings stand in for the defaults."""
    reached: Ints | None = None
    """In a knockout, the last round of each item, from 0. A later round ranks higher."""
    withdrawn: Mask | None = None
    """The items that take no place, though their reviews still tell about their judges."""

    def __len__(self) -> int:
        return len(self.score)

    def __repr__(self) -> str:
        sizes = [(len(self), "review"), (len(self.items), "item"), (len(self.judges), "judge")]
        return f"<Ratings: {', '.join(counted(*size) for size in sizes)}>"

    @cached_property
    def reviews(self) -> Ints:
        """How many scores each item has."""
        return np.bincount(self.item, minlength=len(self.items))

    @cached_property
    def load(self) -> Ints:
        """How many scores each judge gave."""
        return np.bincount(self.judge, minlength=len(self.judges))

    @cached_property
    def means(self) -> Floats:
        """Each item's plain mean; NaN where it has no score."""
        totals = np.bincount(self.item, self.score, len(self.items))
        return totals / np.where(self.reviews > 0, self.reviews, np.nan)

    @cached_property
    def rated(self) -> Mask:
        """Which items have a score or appear in a comparison."""
        rated = self.reviews > 0
        rated[self.comparisons.better] = rated[self.comparisons.worse] = True
        return rated

    @cached_property
    def panel(self) -> Ints:
        """Each item's panel, from 0, or -1 if unrated. Two panels share no judge."""
        count, said = len(self.items), self.comparisons
        size = count + len(self.judges)
        item = np.concatenate([self.item, said.better, said.worse])
        judge = np.concatenate([self.judge, said.judge, said.judge]) + count
        graph = csr_array((np.ones(len(item)), (judge, item)), shape=(size, size))
        labels = connected_components(graph, directed=False)[1][:count]
        panel = np.full(count, -1)
        panel[self.rated] = np.unique(labels[self.rated], return_inverse=True)[1]
        return panel

    def standing(self, merit: Floats) -> Floats:
        """Merit along the last axis, made to follow the rounds reached. It is NaN if withdrawn."""
        if self.reached is not None:
            stage = pd.Series(self.reached)
            if self.category is not None:
                # Every category's last round is a final, however many rounds came before it.
                stage = stage + stage.max() - stage.groupby(self.category).transform("max")
            merit = merit + stage.to_numpy() * 2 * (1 + np.nanmax(np.abs(merit)))
        return merit if self.withdrawn is None else np.where(self.withdrawn, np.nan, merit)

    def ranks(self, merit: Floats) -> Floats:
        """Each item's rank in its category. Ties share a rank, and NaN merit has none."""
        return competition_ranks(self.standing(merit), self.category)

    def select(self, keep: Mask | Ints) -> Ratings:
        """The reviews where `keep` is true, or at those positions, with every name listed."""
        rows = np.flatnonzero(keep) if keep.dtype == bool else keep
        kept = {
            name: values.take(rows)
            for name in _BY_REVIEW
            if (values := getattr(self, name)) is not None
        }
        for name in kept.keys() & {"criteria", "comments"}:
            kept[name] = kept[name].reset_index(drop=True)
        return replace(self, **kept)

    def with_reviews(
        self, item: Ints, judge: Ints, score: Floats, confidence: Floats | None = None
    ) -> Ratings:
        """The same names and groups with other reviews, given in any order."""
        order = np.argsort(judge * len(self.items) + item, kind="stable")
        return replace(
            self,
            item=item[order],
            judge=judge[order],
            score=score[order],
            confidence=np.ones(len(order)) if confidence is None else confidence[order],
            criteria=None,
            round=None,
            time=None,
            comments=None,
        )

    def with_names(self, items: Iterable[str] = (), judges: Iterable[str] = ()) -> Ratings:
        """The same reviews, with these names listed too."""
        all_items = np.union1d(self.items, np.array([*items], dtype=object))
        all_judges = np.union1d(self.judges, np.array([*judges], dtype=object))
        item, judge = all_items.searchsorted(self.items), all_judges.searchsorted(self.judges)
        padded: dict[str, Any] = {}
        for name, blank in _BY_NAME.items():
            if (values := getattr(self, name)) is not None:
                places, names = (judge, all_judges) if name == "judge_group" else (item, all_items)
                padded[name] = np.full(len(names), blank, dtype=values.dtype)
                padded[name][places] = values
        if self.item_columns is not None:
            columns = self.item_columns.set_axis(item)
            padded["item_columns"] = columns.reindex(range(len(all_items)), fill_value="")
        said = self.comparisons
        return replace(
            self,
            items=all_items,
            judges=all_judges,
            item=item[self.item],
            judge=judge[self.judge],
            comparisons=replace(
                said, better=item[said.better], worse=item[said.worse], judge=judge[said.judge]
            ),
            **padded,
        )

    def matrix(self) -> Floats:
        """The scores as items × judges, with NaN where there is none."""
        shape = len(self.items), len(self.judges)
        DENSE_CELLS.check(shape[0] * shape[1], "The SD models need no dense matrix.")
        matrix = np.full(shape, np.nan)
        matrix[self.item, self.judge] = self.score
        return matrix

    def to_frame(self) -> pd.DataFrame:
        """The long table, which reads back as the same reviews."""
        columns: dict[str, Names | Floats] = {
            "item": self.items[self.item],
            "judge": self.judges[self.judge],
            "score": self.score,
        }
        if self.item_group is not None:
            columns["item_group"] = self.item_group[self.item]
        if self.judge_group is not None:
            columns["judge_group"] = self.judge_group[self.judge]
        if (self.confidence != 1).any():
            columns["weight"] = self.confidence
        return pd.DataFrame(columns)
