import numpy as np
import pandas as pd

import sdrank
from sdrank.selection.verdicts import Verdict, verdicts, verdicts_from

IN, CLOSE_IN, TIED, CLOSE_OUT, OUT = Verdict


def test_clear_starts_at_the_percent_that_a_reader_sees():
    chances = np.array([0.896, 0.894, 0.106, 0.104, np.nan])
    found = verdicts_from(np.array([1, 2, 3, 4, np.nan]), chances, 2)
    assert found.tolist() == [IN, CLOSE_IN, CLOSE_OUT, OUT, ""]


def test_a_tie_is_close_only_where_the_cut_line_runs_through_it():
    ranks, sure = np.array([1.0, 1, 3, 3, 5]), np.array([1, 1, 0.95, 0.95, 0])
    assert verdicts_from(ranks, sure, 3).tolist() == [IN, IN, TIED, TIED, OUT]
    assert verdicts_from(ranks, sure, 4).tolist() == [IN, IN, IN, IN, OUT]


def test_each_category_has_its_own_places():
    category = np.array(list("aabb"), dtype=object)
    found = verdicts_from(np.array([1.0, 2, 1, 2]), np.array([1.0, 0, 1, 0]), 1, category)
    assert found.tolist() == [IN, OUT, IN, OUT]


def test_a_doubted_item_is_never_clear():
    found = verdicts_from(np.array([1.0, 2]), np.array([1.0, 0]), 1, doubted=np.ones(2, bool))
    assert found.tolist() == [CLOSE_IN, CLOSE_OUT]


def test_the_verdicts_of_a_result_follow_its_table():
    rows = {"A": (9, 9, 10), "B": (8, 7, 8), "C": (4, 4, 4), "D": (1, 2, 1), "U": (None,) * 3}
    scores = pd.DataFrame(
        [(item, judge, row[n]) for item, row in rows.items() for n, judge in enumerate("xyz")],
        columns=["item", "judge", "score"],
    )
    assert verdicts(sdrank.solve(scores, top=2)).tolist() == [IN, IN, OUT, OUT, ""]
    assert verdicts(sdrank.solve(scores)).tolist() == [""] * 5
