import numpy as np
import pandas as pd
import pytest

import sdrank


def codes(extra, sign=1, **options):
    """The notices on ten items that five judges agree on, and one more."""
    rng = np.random.default_rng(0)
    scores = np.vstack([np.linspace(8, 4, 10)[:, None] + rng.normal(0, 0.3, (10, 5)), extra])
    item, judge = np.nonzero(~np.isnan(scores))
    frame = pd.DataFrame({"item": item, "judge": judge, "score": sign * scores[item, judge]})
    found = sdrank.solve(frame, lower_is_better=sign < 0, **options).notices
    kinds = ("far-review", "winner-on-few-reviews")
    return [(each.code, each.place, each.text) for each in found if each.code in kinds]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("scores", "words"), [([7.5] * 4 + [14], "wins 10 first"), ([9] * 4 + [1], "costs 10 first")]
)
def test_a_far_review_that_decides_a_prize_is_named(scores, words, sign):
    ((code, place, text),) = codes(scores, sign)
    assert (code, place) == ("far-review", "10")
    assert words in text
    assert f"the {sign * scores[-1]} from 4" in text


def test_a_far_review_that_decides_nothing_is_not():
    assert codes([9] * 4 + [1], top=6) == []
    assert codes([9] * 4 + [1], model="absolute") == []
    assert codes([8.1, 8, 7.9, 8, 8.4]) == []


def test_only_a_winner_is_named_for_few_reviews():
    assert [each[:2] for each in codes([9] + [np.nan] * 4)] == [("winner-on-few-reviews", "10")]
    assert codes([5] + [np.nan] * 4) == []
    assert codes([9] * 3 + [np.nan] * 2) == []
