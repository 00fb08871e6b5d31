"""The other way to compare panels that share no judge, where it changes the top k."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats
from sdrank.data.errors import some
from sdrank.data.notices import Notice, Use
from sdrank.ranking.diagnostics.items import rival_panels
from sdrank.ranking.ranking import Ranking, rank_items
from sdrank.ranking.settings import Panels

_READINGS: dict[Panels, str] = {
    "random": "the panels drew equally strong items",
    "as-scored": "their judges were equally strict",
}
_UNASKED_REVIEWS = 50_000
"""Two more solves of a larger table are worth their time only if a top k was asked for."""


def other_readings(ranking: Ranking) -> tuple[pd.DataFrame | None, tuple[Notice, ...]]:
    """Scores and ranks under both readings, and a warning, if they disagree on the top k.

    The columns are `score_random`, `rank_random`, `score_as_scored` and `rank_as_scored`, and the
    rows follow `ranking.ratings.items`. Without a `top`, the question is who comes first.
    """
    ratings, settings = ranking.ratings, ranking.settings
    # A saved model's offsets are fixed, so it has no other reading.
    if ranking.fit is None or ranking.fit.fitted is None or not len(ratings):
        return None, ()
    if not len(rival_panels(ratings)):
        return None, ()
    if settings.top is None and len(ratings) > _UNASKED_REVIEWS:
        return None, ()
    top = settings.top or 1
    columns: dict[str, Floats] = {}
    chosen = {}
    for name in _READINGS:
        reading = ranking
        if name != settings.panels:
            reading = rank_items(ratings, replace(settings, panels=name, solver="auto"))
        suffix = name.replace("-", "_")
        columns |= {f"score_{suffix}": reading.scores, f"rank_{suffix}": reading.ranks}
        chosen[name] = reading.ranks <= top
    agreed = np.logical_and.reduce(list(chosen.values()))
    findings: list[str | Use] = []
    for name, members in chosen.items():
        if (members & ~agreed).any():
            included = some(ratings.items[members & ~agreed])
            findings += f"If {_READINGS[name]} (", Use(panels=name), f"), it includes {included}. "
    if not findings:
        return None, ()
    place = "First place" if top == 1 else f"The top {top}"
    notice = Notice(
        f"{place} depends on how panels that share no judge are compared.",
        *findings,
        "The table shows both readings; judges who score in more than one panel would settle it.",
        code="panel-readings",
    )
    return pd.DataFrame(columns), (notice,)
