"""`assign`, and the assignment that it returns."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from sdrank.assignment.competition import Competition, open_competition
from sdrank.assignment.matching import AffinityReport, match
from sdrank.assignment.options import PlanSettings, Roster
from sdrank.assignment.overlap import panels
from sdrank.assignment.rules import UNLIMITED, Rules, union, without
from sdrank.assignment.sheets import write_sheets
from sdrank.assignment.stages import reviews_an_item, stage_table
from sdrank.data.arrays import Ints, among
from sdrank.data.errors import InputError, counted, some
from sdrank.data.limits import REVIEWS
from sdrank.data.notices import Notice, Use
from sdrank.data.options import takes
from sdrank.io.competition import competition_of
from sdrank.io.output import preview, terminal_table
from sdrank.simulation import designs, linking

_WEAK_OVERLAP = 1.25


@dataclass(frozen=True, eq=False, repr=False)
class Assignment:
    """Who reviews what."""

    table: pd.DataFrame
    """Columns `item` and `judge`, a row a review, in order of judge."""
    loads: pd.Series[int]
    """How many items each judge has."""
    panels: int
    """How many sets of items share no judge. It is 1 unless the rules stand in the way."""
    affinity: AffinityReport | None
    changes: pd.DataFrame | None
    """After a repair, each `item` and `judge` whose `change` is "added" or "removed"."""
    stages: pd.DataFrame | None
    """With a budget, each `stage`, its number of `reviews`, and the command that asks for them."""
    notices: list[Notice]
    competition: Competition

    @property
    def warnings(self) -> tuple[str, ...]:
        """The notices as sentences."""
        return tuple(map(str, self.notices))

    @property
    def summary(self) -> str:
        loads = self.loads[(self.competition.rules.capacity > 0) | (self.loads > 0)]
        least, most = loads.min(), loads.max()
        span = f"{least} {'or' if most == least + 1 else 'to'} {most}" if most > least else most
        linked = " Shared judges link all the items." if self.panels == 1 else ""
        lines = [f"{counted(len(self.table), 'review')}. Items a judge: {span}.{linked}"]
        if implied := self.competition.rules.implied:
            lines.append(f"No judge reviews {' or '.join(implied)}.")
        if self.changes is not None:
            added, removed = ((self.changes["change"] == one).sum() for one in ("added", "removed"))
            lines.append(f"Against the earlier plan: {added:,} added and {removed:,} removed.")
        if one := self.affinity:
            lines.append(
                f"Total affinity {one.total:.6g} of a possible {one.optimum:.6g}. Even loads cost "
                f"{one.cost_of_even_loads:.3g}, overlap {one.cost_of_overlap:.3g}, and raising the "
                f"worst-served item to {one.floor:.3g} cost {one.cost_of_floor:.3g}."
            )
        if self.stages is not None and len(self.stages) > 1:
            first, *later = self.stages["reviews"]
            lines.append(
                f"Stages: {first:,} reviews now. As each stage comes back, suggest places the "
                f"next where the result is close: {', then '.join(f'{size:,}' for size in later)}."
            )
        return "\n".join(lines)

    def write_sheets(self, folder: str | PathLike[str] | None = None, **rubric: Any) -> list[Path]:
        """Add a workbook for each judge whose sheets in the folder differ from this plan.

        The default folder is the option `sheets`. The keywords `scale`, `lower_is_better`,
        `score` and `maximum` are those of `solve` and `read_ratings`. A competition file supplies
        them, and so do the folder's earlier sheets.
        """
        return write_sheets(self.competition, self.table, folder, whole_plan=True, **rubric)

    def __repr__(self) -> str:
        rows, rest = preview(self.table)
        return "\n".join([self.summary, terminal_table(rows), *rest, *self.warnings])


@takes(PlanSettings)
def assign(items: Roster, **options: Any) -> Assignment:
    """Give each item `reviews` judges: experts, free of conflicts and within their capacity.

    `items` may be a competition file, whose table [plan] then supplies the options. Without
    affinities the loads are as even as the rules allow, unless linking two panels adds to one.
    """
    file = competition_of(items)
    return plan_for(open_competition(file, options if file else options | {"items": items}))


def plan_for(competition: Competition) -> Assignment:
    settings, rules = competition.settings, competition.rules
    reviews = _checked_reviews(competition)
    stages = stage_table(settings.budget, len(rules.items), reviews) if settings.budget else None
    pairs, affinity = _choose(competition, reviews, np.random.default_rng(settings.seed))
    panel = panels(rules, pairs)[0]
    loads = pd.Series(rules.loads(pairs), rules.judges, name="load")
    return Assignment(
        competition.table(pairs),
        loads,
        int(panel.max()) + 1,
        affinity,
        _changes(competition, pairs),
        stages,
        [*competition.notices, *_notices(competition, loads.to_numpy(), panel, affinity)],
        competition,
    )


def _checked_reviews(competition: Competition) -> int:
    rules = competition.rules
    reviews, judges = reviews_an_item(competition.settings, rules), np.count_nonzero(rules.capacity)
    if reviews > judges and not len(competition.finished):
        raise InputError(
            f"{reviews:,} reviews an item need as many judges, and there are {judges:,}.",
            "Add judges or ask for fewer reviews.",
            code="too-few-judges",
        )
    REVIEWS.check(len(rules.items) * reviews, "Plan each track on its own.")
    return reviews


def _choose(
    competition: Competition, reviews: int, rng: Generator
) -> tuple[Ints, AffinityReport | None]:
    rules, affinity, standing = competition.rules, competition.affinity, competition.standing
    fixed = union(competition.finished, _forced(competition))
    if _anything_goes(rules) and affinity is None and not len(fixed) + len(competition.planned):
        items, judges = len(rules.items), len(rules.judges)
        cure = "Ask for more reviews an item, or use fewer judges."
        linking.require_linkable(items, judges, items * reviews, cure)
        if not len(rules.barred) and not rules.apart:
            cells = linking.linked(designs.dealt_evenly(items, judges, reviews, rng))
            return np.sort(rules.pairs(*cells)), None
    wanted = np.full(len(rules.items), reviews)
    if len(competition.finished):
        # Later stages give some items more reviews, and a repair leaves those on their sheets.
        sent = union(fixed, standing[among(standing, competition.outstanding)])
        within = (rules.loads(sent) <= rules.capacity)[rules.split(sent)[1]]
        wanted = np.maximum(wanted, rules.reviews(sent[within]))
    kept, tolerance = without(standing, fixed), competition.settings.tolerance
    return match(
        rules, wanted, fixed=fixed, kept=kept, affinity=affinity, tolerance=tolerance, rng=rng
    )


def _anything_goes(rules: Rules) -> bool:
    """Whether only conflicts keep a judge from an item."""
    return bool(rules.expertise.table.all() and (rules.capacity == UNLIMITED).all())


def _forced(competition: Competition) -> Ints:
    """The forced pairs that are still to do. They may be outside a judge's expertise."""
    rules, forced = competition.rules, without(competition.forced, competition.finished)
    item, judge = rules.split(forced)
    over = rules.loads(union(forced, competition.finished)) > rules.capacity
    faults = {
        "are conflicts": rules.conflicted(item, judge),
        "pass a judge's capacity": over[judge],
    }
    for fault, found in faults.items():
        if found.any():
            names = zip(rules.items[item[found]], rules.judges[judge[found]], strict=True)
            raise InputError(
                f"Some forced pairs {fault}: {some(' with '.join(pair) for pair in names)}.",
                "Take them out of ",
                Use(force=...),
                ", or change the rule.",
                code="impossible-forced-pair",
            )
    return forced


def _changes(competition: Competition, pairs: Ints) -> pd.DataFrame | None:
    before = union(competition.finished, competition.planned)
    if not len(before):
        return None
    changed = {"removed": without(before, pairs), "added": without(pairs, before)}
    tables = [competition.table(ones).assign(change=change) for change, ones in changed.items()]
    return pd.concat(tables, ignore_index=True)


def _notices(
    competition: Competition, loads: Ints, panel: Ints, affinity: AffinityReport | None
) -> list[Notice]:
    rules, notices = competition.rules, []
    if _anything_goes(rules) and np.ptp(loads) > 1 and not len(competition.planned):
        cause = "Forced pairs" if len(competition.forced) else "Conflicts"
        text = f"{cause} make the loads uneven: from {loads.min()} to {loads.max()}."
        notices.append(Notice(text, code="uneven-loads"))
    if (budget := competition.settings.budget or 0) > (most := rules.capacity.sum()):
        text = f"The budget is {budget:,} reviews, and the capacities add up to {most:,}."
        notices.append(Notice(text, code="budget-over-capacity"))
    if panel.any():
        labels = pd.Series(np.where(rules.category == "", rules.items, rules.category))
        groups = [f"[{some(group.unique(), 3)}]" for _, group in labels.groupby(panel)]
        notices.append(
            Notice(
                f"The rules leave {len(groups):,} panels that share no judge, so their scores "
                f"cannot be compared safely: {some(groups, 8)}.",
                "If they compete with each other, add a judge who may review in several, ask "
                "for more reviews, or use fewer judges.",
                code="unlinked-panels",
            )
        )
    if affinity and affinity.error_ratio > _WEAK_OVERLAP:
        notices.append(
            Notice(
                "Judges of different topics share few items, so the items' standard errors will be "
                f"about {affinity.error_ratio:.1f} times those of a random plan.",
                "To give up more affinity for overlap, try ",
                Use(tolerance=round(max(3 * competition.settings.tolerance, 0.01), 3)),
                ".",
                code="weak-overlap",
            )
        )
    return notices
