"""`select`, and the decision that it returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sdrank.data.errors import InputError, counted, some
from sdrank.data.notices import Notice, Use
from sdrank.data.options import takes
from sdrank.io.output import preview, terminal_table, write_table
from sdrank.io.reading import Source
from sdrank.ranking.result import Result, solve
from sdrank.selection import record
from sdrank.selection.by_rules import select_by_rules
from sdrank.selection.entries import Entries, list_entries
from sdrank.selection.lottery import select_by_lottery
from sdrank.selection.money import amount
from sdrank.selection.offers import category_places
from sdrank.selection.outcome import Outcome
from sdrank.selection.rules import Rules


@dataclass(frozen=True, eq=False, repr=False)
class Decision:
    """Which items are chosen under published rules, and why."""

    solved: Result
    rules: Rules
    entries: Entries
    outcome: Outcome

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row an item, best first: whether it is `selected`, its `chance`, and the `reason`.

        `basis` is a code for the reason. The `prize`, the `cost` and the columns of the caps and
        minimums follow where they apply.
        """
        ranked, outcome, entries = self.solved.table, self.outcome, self.entries
        order = pd.Index(self.solved.ranking.ratings.items).get_indexer(pd.Index(ranked["item"]))
        decided: dict[str, Any] = {"selected": outcome.selected, "chance": outcome.chance}
        if self.rules.overall:
            prize = np.where(outcome.overall, "overall", entries.category)
            decided["prize"] = np.where(outcome.selected, prize, "")
        if entries.cost is not None:
            decided["cost"] = np.where(entries.eligible, entries.cost, np.nan)
        columns: dict[str, Any] = {"item": ranked["item"]}
        columns |= {name: ranked[name] for name in ("category", "rank", "score") if name in ranked}
        columns |= {name: values[order] for name, values in decided.items()}
        for name, values in entries.columns.items():
            columns.setdefault(name, values[order])
        table = pd.DataFrame(
            columns | {"basis": outcome.basis[order], "reason": outcome.reason[order]}
        )
        # Within a tie the chosen come first, so that the line falls between two rows.
        tie = table.groupby(
            list(table.filter(["category", "rank"])), sort=False, dropna=False
        ).ngroup()
        return table.iloc[np.lexsort((~table["selected"], tie))].reset_index(drop=True)

    @property
    def selected(self) -> list[str]:
        """The names of the chosen items, best first."""
        return self.table["item"][self.table["selected"]].tolist()

    @cached_property
    def places(self) -> dict[str, int]:
        """Each category's places, under "" if there are no categories. Funds alone fix none."""
        return category_places(self.solved.ranking, self.rules, self.entries)

    @cached_property
    def result(self) -> Result:
        """The ranking, with its intervals for these places if each category has equally many."""
        counts = set(self.places.values())
        if not counts and self.solved.ranking.ratings.category is None:
            counts = {int(self.outcome.selected.sum())} - {0}
        return self.solved.with_top(counts.pop() if len(counts) == 1 else None)

    @property
    def spent(self) -> float | None:
        """What the chosen items cost, if there are funds."""
        cost = self.entries.cost
        return None if cost is None else round(float(cost[self.outcome.selected].sum()), 6)

    @property
    def summary(self) -> str:
        rules, outcome = self.rules, self.outcome
        text = f"Selected {outcome.selected.sum():,} of {counted(len(outcome.selected), 'item')}"
        if self.spent is not None and rules.funds is not None:
            text += f", for {amount(self.spent)} of the funds of {amount(rules.funds)}"
        if rules.lottery:
            text += (
                f": {(outcome.selected & outcome.drawn).sum():,} of them drawn from "
                f"{outcome.drawn.sum():,} in the {rules.lottery} lottery with seed {rules.seed}"
            )
        return text + "."

    @cached_property
    def notices(self) -> list[Notice]:
        """What the committee should know about the selection. The ranking has its own notices."""
        ratings, outcome, rules = self.solved.ranking.ratings, self.outcome, self.rules
        notices = []
        if outcome.drawn.any() and not rules.lottery and "draw" not in rules.tie_break:
            notices.append(
                Notice(
                    f"A draw with seed {rules.seed} settled a tie: "
                    f"{some(ratings.items[outcome.drawn])}.",
                    "To try something else first, state it with ",
                    Use(tie_break=...),
                    ".",
                    code="tie-drawn",
                )
            )
        empty = sum(self.places.values()) + rules.overall - int(outcome.selected.sum())
        if empty > 0:
            text = (
                f"{counted(empty, 'place')} left empty, for want of an item that meets the rules."
            )
            notices.append(Notice(text, code="places-empty"))
        for name, values in self.entries.columns.items():
            if (blank := (values == "") & outcome.selected).any():
                text = f"Chosen with no {name}, so outside its rules: {some(ratings.items[blank])}."
                notices.append(Notice(text, code="column-blank", place=name))
        return notices

    @property
    def warnings(self) -> list[str]:
        """The notices of the ranking and of the selection, as sentences."""
        return self.solved.warnings + [str(notice) for notice in self.notices]

    @cached_property
    def inputs(self) -> dict[str, Any]:
        """Everything that the decision rests on, as plain data."""
        drawn = bool(self.outcome.drawn.any())
        return record.inputs(self.solved.ranking, self.rules, self.entries, drawn=drawn)

    @cached_property
    def digest(self) -> str:
        """A short code that changes with any of the `inputs`, and with nothing else."""
        return record.hashed(self.inputs)

    def document(self, folder: str | PathLike[str] = ".") -> dict[str, Any]:
        """The record, with the paths of the files relative to the folder where it is kept."""
        return record.heading(self.digest) | {
            "summary": self.summary,
            "warnings": self.warnings,
            "items": self.table,
            "sources": record.sources(self.solved.ranking, self.rules, Path(folder)),
            "inputs": self.inputs,
        }

    def save(self, path: str | PathLike[str]) -> None:
        """Write the record, a JSON file that `verify` takes."""
        named = [self.rules.items, self.solved.ranking.settings.model]
        inputs = [
            *self.solved.ranking.ratings.files,
            *(one for one in named if isinstance(one, str | PathLike)),
        ]
        document = self.document(Path(path).parent)
        write_table(self.table, path, inputs=inputs, document=document, format="json")

    def __repr__(self) -> str:
        rows, rest = preview(self.table)
        return "\n".join([self.summary, terminal_table(rows), *rest, *map(str, self.notices)])


@takes(Rules)
def select(result: Result | Source, **options: Any) -> Decision:
    """Choose items from a ranking under rules, and say why each is in or out.

    `result` is what `solve` returned, or a score or competition file to solve first. An item is
    passed over only if taking it would make the rules impossible to meet.
    """
    solved = result if isinstance(result, Result) else solve(result)
    ranking = solved.ranking
    rules = Rules.of(ranking.ratings.competition, **options)
    if rules.top is None and rules.funds is None:
        rules = replace(rules, top=ranking.settings.top)
    if rules.top is None and (rules.lottery or (rules.funds is None and not rules.overall)):
        raise InputError(
            "Nothing says how many items are chosen.",
            "Give ",
            Use(top=...),
            ", ",
            Use(funds=...),
            " or both.",
            code="needs-top",
        )
    entries = list_entries(ranking, rules)
    if rules.lottery:
        outcome = select_by_lottery(solved, rules, entries)
    else:
        outcome = select_by_rules(ranking, rules, entries)
    _state_exceptions(outcome, ranking.ratings.items, rules, entries)
    return Decision(solved, rules, entries, outcome)


def _state_exceptions(outcome: Outcome, items: Any, rules: Rules, entries: Entries) -> None:
    reasons = {
        "withdrawn": "Withdrawn.",
        "unrated": "It has no usable review.",
        "reviews": f"It has fewer than the {counted(rules.min_reviews, 'review')} required.",
    }
    for kind, verb in (("include", "Chosen"), ("exclude", "Left out")):
        for item, reason in rules.overrides(kind).items():  # type: ignore[arg-type]
            outcome.state(items == item, "override", f"{verb} by the committee: {reason}")
    for basis, reason in reasons.items():
        outcome.state(entries.barred == basis, basis, reason)
