"""What has been asked of the judges so far, and what has come back."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from sdrank.assignment.options import PlanSettings
from sdrank.assignment.pairs import PAIR, pair_table
from sdrank.data.errors import InputError
from sdrank.data.options import SettingsFile
from sdrank.data.ratings import Ratings
from sdrank.io.competition import score_files
from sdrank.io.reading import read_so_far
from sdrank.io.tables.sources import files_in


@dataclass(frozen=True, eq=False)
class Progress:
    """Tables of item and judge, by name."""

    finished: pd.DataFrame
    """The rows of an earlier plan that have a score. The `sources` hold all other scores."""
    outstanding: pd.DataFrame
    """Blank rows of the score sheets or files."""
    planned: pd.DataFrame
    """The rows of an earlier plan, some of which may have been finished since."""
    declined: pd.DataFrame
    """Conflicts that are marked among the scores, or that were given with them."""
    names: dict[str, set[str]]
    """Every "item" and every "judge" that the scores, the sheets or the earlier plan name."""
    sources: list[Ratings]


def read_progress(
    settings: PlanSettings, competition: SettingsFile | None, ratings: Ratings | None = None
) -> Progress:
    """Gather the scores (by default the competition's), the sheets and the plan to keep."""
    if ratings is None and competition and any(map(has_scores, score_files(competition))):
        ratings = read_so_far(competition.path)
    sources = [] if ratings is None else [ratings]
    kept_folder = isinstance(settings.keep, str | PathLike) and Path(settings.keep).is_dir()
    for folder in [settings.sheets, settings.keep if kept_folder else None]:
        if isinstance(folder, str | PathLike) and has_scores(Path(folder)):
            read = {Path(file).resolve().parent for one in sources for file in one.files}
            if Path(folder).resolve() not in read:
                sources.append(read_sheets(Path(folder)))
    planned = pair_table(None if kept_folder else settings.keep, "keep")
    scores = planned.rename(columns=str.casefold).get("score", pd.Series("", planned.index))
    return Progress(
        planned.loc[scores != "", PAIR],
        pair_table(sorted(pair for one in sources for pair in one.outstanding), "outstanding"),
        planned[PAIR],
        pair_table(sorted(pair for one in sources for pair in one.conflicts), "conflicts"),
        {
            "item": set(planned["item"]).union(*(one.items for one in sources)),
            "judge": set(planned["judge"]).union(*(one.judges for one in sources)),
        },
        sources,
    )


def read_sheets(folder: Path) -> Ratings:
    """What a folder of score sheets holds so far."""
    try:
        return read_so_far(folder)
    except InputError as error:
        raise InputError(
            error.notice.text,
            f"Every table in {folder} is read as a score sheet. Mend this one, or move it out.",
            code=error.notice.code,
            place=error.notice.place,
        ) from None


def has_scores(path: Path) -> bool:
    """Whether there is a file to read here, or a folder with a spreadsheet in it."""
    return bool(files_in(path)) if path.is_dir() else path.exists()
