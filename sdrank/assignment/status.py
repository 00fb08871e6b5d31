"""`status`: who still owes which reviews."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sdrank.assignment.competition import Competition, open_competition
from sdrank.assignment.pairs import natural
from sdrank.assignment.rules import union, without
from sdrank.assignment.stages import reviews_an_item
from sdrank.data.errors import InputError, counted, some
from sdrank.data.notices import Notice, Use
from sdrank.io.competition import competition_of
from sdrank.io.output import terminal_table
from sdrank.io.reading import Source, read_so_far


@dataclass(frozen=True, eq=False, repr=False)
class Status:
    """How far the judging has come."""

    table: pd.DataFrame
    """A row a `judge`, most owed first: reviews `asked`, `done` and `owed`, and which `items`."""
    owed: pd.DataFrame
    """The `item` and the `judge` of each review that is still out."""
    summary: str
    notices: list[Notice]
    competition: Competition

    def __repr__(self) -> str:
        return "\n".join([self.summary, terminal_table(self.table), *map(str, self.notices)])


def status(source: Source, **options: Any) -> Status:
    """Who owes what, from a competition file, a folder of sheets, or scores with blank rows.

    The options are those of `assign`. With `keep`, a plan's rows are owed until they are scored.
    """
    if file := competition_of(source):
        competition = open_competition(file, options)
    else:
        ratings = read_so_far(source)
        competition = open_competition(ratings.competition, options, ratings)
    rules, finished, standing = competition.rules, competition.finished, competition.standing
    if not len(finished) and not len(competition.planned):
        raise InputError(
            "No review has been asked for yet.",
            "Make a plan with ",
            Use(sheets=...),
            " first.",
            code="nothing-asked",
        )
    owed = competition.table(standing)
    done, out = rules.loads(finished), rules.loads(standing)
    table = pd.DataFrame({"judge": rules.judges, "asked": done + out, "done": done, "owed": out})
    owing = owed.sort_values("item", key=natural).groupby("judge")["item"].agg(", ".join)
    table["items"] = [owing.get(judge, "") for judge in rules.judges]
    table = table.sort_values("owed", ascending=False, kind="stable", ignore_index=True)
    late = int(np.count_nonzero(out))
    summary = f"{done.sum():,} of {counted(int(done.sum() + out.sum()), 'review')} are in. " + (
        f"{counted(late, 'judge')} still {'owes' if late == 1 else 'owe'} {out.sum():,}."
        if late
        else "Nobody owes any."
    )
    return Status(table, owed, summary, _notices(competition), competition)


def _notices(competition: Competition) -> list[Notice]:
    rules, settings, notices = competition.rules, competition.settings, []
    standing, remedy = competition.standing, "Run plan again to repair it."
    if len(void := without(competition.planned, standing)):
        judges = some(competition.table(void)["judge"].unique())
        text = f"The rules no longer allow {counted(len(void), 'review')} asked of {judges}."
        notices.append(Notice(text, remedy, code="stale-reviews"))
    wanted = reviews_an_item(settings, rules) if settings.reviews or settings.budget else 1
    if (short := rules.reviews(union(competition.finished, standing)) < wanted).any():
        text = f"{some(rules.items[short], 10)} will have fewer than {counted(wanted, 'review')}."
        notices.append(Notice(text, remedy, code="short-items"))
    return notices
