import pandas as pd
import pytest

from sdrank.io.reading import read_ratings
from sdrank.ranking.diagnostics.panel_readings import other_readings
from sdrank.ranking.ranking import rank_items
from sdrank.ranking.settings import Settings


def readings(gap, **settings):
    """Two rooms of two judges, where room B's scores are `gap` above room A's."""
    rows = [
        (
            f"{room}{place}",
            f"{room}-judge{judge}",
            level + place + 3 * judge + 0.2 * (place == judge),
        )
        for room, level in (("A", 0), ("B", gap))
        for place in range(4)
        for judge in range(2)
    ]
    ratings = read_ratings(pd.DataFrame(rows, columns=["item", "judge", "score"]))
    return other_readings(rank_items(ratings, Settings(**settings)))


@pytest.mark.parametrize("panels", ["auto", "random", "as-scored"])
def test_both_readings_are_shown_where_the_top_differs(panels):
    columns, (warning,) = readings(2.5, top=2, panels=panels)
    assert columns.index[columns["rank_random"] <= 2].tolist() == [3, 7]
    assert columns.index[columns["rank_as_scored"] <= 2].tolist() == [6, 7]
    assert "(panels='random'), it includes A3" in str(warning)
    assert "(panels='as-scored'), it includes B2" in str(warning)


def test_nothing_is_shown_where_they_agree_or_nothing_is_calibrated():
    assert readings(0.3, top=2) == (None, ())
    assert readings(2.5, top=2, model="quadratic") == (None, ())
