"""A competition as it stands: its rosters, its rules, and the reviews asked for and finished."""

from __future__ import annotations

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sdrank.assignment.options import PlanSettings
from sdrank.assignment.pairs import PAIR, Lookup, pair_table, read_affinity
from sdrank.assignment.progress import Progress, read_progress
from sdrank.assignment.rosters import (
    HEADINGS,
    People,
    read_roster,
    read_rosters,
    roster_rules,
    unused_columns,
)
from sdrank.assignment.rules import NO_PAIRS, Affinity, Rules, union, without
from sdrank.data.arrays import Ints, among
from sdrank.data.errors import InputError, require_known, some
from sdrank.data.notices import Notice, Use
from sdrank.data.options import SettingsFile, declared
from sdrank.data.ratings import Ratings
from sdrank.io.competition import score_files
from sdrank.io.reading import ReadOptions
from sdrank.ranking.settings import Settings


@dataclass(frozen=True, eq=False)
class Competition:
    """What `assign`, `status` and `suggest` all start from. Pairs are those of `rules`."""

    settings: PlanSettings
    file: SettingsFile | None
    items: People
    judges: People
    """Those who were asked for reviews and have since left the list have a capacity of zero."""
    rules: Rules
    affinity: Affinity | None
    forced: Ints
    finished: Ints
    outstanding: Ints
    """Asked for on a sheet, and not back."""
    planned: Ints
    """In the plan to keep or on a sheet, and not back."""
    shown: pd.DataFrame
    """What the judges see of each item."""
    sources: list[Ratings]
    """The scores and the sheets that were read."""
    notices: list[Notice]

    def table(self, pairs: Ints) -> pd.DataFrame:
        """The names of pairs, in order of judge."""
        item, judge = self.rules.split(pairs)
        order = np.argsort(judge * len(self.rules.items) + item)
        return pd.DataFrame(
            {"item": self.rules.items[item[order]], "judge": self.rules.judges[judge[order]]}
        )

    @property
    def files(self) -> list[str]:
        """Every file that was read."""
        paths = (name for name, one in declared(PlanSettings).items() if one.path)
        named = (getattr(self.settings, name) for name in paths)
        own = [str(one) for one in named if isinstance(one, str | PathLike)]
        return own + [file for source in self.sources for file in source.files]

    @property
    def standing(self) -> Ints:
        """The planned reviews that the rules still allow."""
        item, judge = self.rules.split(self.planned)
        allowed = self.rules.allowed(item, judge) | among(self.planned, self.forced)
        return self.planned[allowed & (self.rules.capacity[judge] > 0)]


def open_competition(
    file: SettingsFile | None, options: dict[str, Any], ratings: Ratings | None = None
) -> Competition:
    """Read everything that the options name. The `ratings` stand in for a missing roster."""
    reading, settings = ReadOptions.of(file), PlanSettings.of(file, **options)
    settings = replace(settings, self_reviews=settings.self_reviews or reading.self_reviews)
    progress = read_progress(settings, file, ratings)
    items, listed = _rosters(settings, progress, ratings)
    items = _without_withdrawn(items, file, progress)
    asked = np.array(sorted(progress.names["judge"]), dtype=object)
    gone = asked[listed.find(asked) < 0]
    judges = listed.including(gone)
    rules, notices = roster_rules(items, judges, settings)
    rules.capacity[judges.find(gone)] = 0
    known = Lookup(items, judges, progress.names)

    affinity, refused = None, NO_PAIRS
    if settings.affinity is not None:
        affinity, refused = read_affinity(settings.affinity, known, notices)
    conflicts = known.checked(pair_table(settings.conflicts, "conflicts"), "conflicts")
    uncounted = pd.concat([progress.declined, pair_table(reading.conflicts, "conflicts")[PAIR]])
    rules = rules.barring(union(refused, conflicts, known.pairs(uncounted)))
    forced = known.checked(pair_table(settings.force, "force"), "forced pairs")

    finished = union(known.pairs(progress.finished), *map(known.scored, progress.sources))
    outstanding = without(known.pairs(progress.outstanding), finished)
    planned = without(union(outstanding, known.pairs(progress.planned)), finished)
    finished = without(finished, rules.barred)
    shown = _shown(items, settings)
    notices += unused_columns(items, judges) + _unread_sheets(file, settings)
    return Competition(
        settings, file, items, judges, rules, affinity, forced, finished, outstanding, planned,
        shown, progress.sources, notices,
    )  # fmt: skip


def _rosters(
    settings: PlanSettings, progress: Progress, ratings: Ratings | None
) -> tuple[People, People]:
    if settings.items is not None and settings.judges is not None:
        return read_rosters(settings.items, settings.judges)
    if ratings is None:
        remedy = Use(items=...), " and ", Use(judges=...), "."
        raise InputError("An assignment needs", *remedy, code="no-roster")
    if settings.items is not None:
        items = read_roster("item", settings.items)
    else:
        columns = pd.DataFrame() if ratings.item_columns is None else ratings.item_columns
        if ratings.category is not None:
            columns = columns.assign(category=ratings.category)
        items = People.of("item", columns.assign(item=ratings.items))
        items = items.including(progress.names["item"] - set(ratings.items))
        items.used.update(items.headings)
    judges = settings.judges
    if judges is None:
        judges = progress.names["judge"]
    return items, read_roster("judge", judges)


def _without_withdrawn(items: People, file: SettingsFile | None, progress: Progress) -> People:
    """A withdrawn item keeps the reviews that it has, and is owed no more."""
    withdrawn = Settings.of(file).withdraw
    stays = ~np.isin(items.names, withdrawn)
    if unasked := set(items.names[~stays]) - progress.names["item"]:
        raise InputError(
            f"Withdrawn before any review was asked for: {some(sorted(unasked))}.",
            "Take each off the list of items, and out of withdraw.",
            code="withdrawn-unplanned",
        )
    if stays.all():
        return items
    return replace(
        items, names=items.names[stays], columns=items.columns[stays].reset_index(drop=True)
    )


def _unread_sheets(file: SettingsFile | None, settings: PlanSettings) -> list[Notice]:
    # The settings that a sheet's rubric stands for name no files.
    if settings.sheets is None or file is None or "" not in file.tables:
        return []
    if Path(settings.sheets).resolve() in (path.resolve() for path in score_files(file)):
        return []
    text = f"{file.path.name} does not read the scores in {settings.sheets}."
    return [Notice(text, "Add the folder to its list of files.", code="unread-sheets")]


def _shown(items: People, settings: PlanSettings) -> pd.DataFrame:
    for name in settings.show:
        if not items.heading(name):
            require_known("column of the items:", name, items.headings)
    headings = [items.heading("title"), items.heading(*HEADINGS["category"])]
    headings += [items.heading(name) for name in settings.show]
    return pd.DataFrame({one: items.column(one) for one in headings if one}, index=items.names)
