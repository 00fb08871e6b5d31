"""A column of numbers under an unknown heading, beside four judges of eight items."""

import numpy as np
import pandas as pd
import pytest

from sdrank.data.errors import InputError
from sdrank.io.reading import read_ratings

SCORES = np.array(
    [
        [8, 5, 9, 3, 7, 6, 4, 7],
        [7, 6, 9, 4, 6, 8, 3, 9],
        [9, 4, 8, 2, 7, 7, 5, 8],
        [8, 6, 10, 5, 5, 7, 3, 9],
    ]
).T
NAMED, NUMBERED = ["Ann", "Kim", "Lee", "Raj"], ["J1", "J2", "J3", "J4"]
PLAIN = [7, 8, 6, 7, 8, 6, 7, 8]
ODD = {
    "far from": [120, 95, 300, 80, 150, 60, 210, 175],
    "numbering": [3, 1, 7, 2, 8, 5, 4, 6],
    "like a numbering": [1, 1, 1, 2, 2, 2, 3, 3],
    "0 and 1": [1, 0, 0, 1, 1, 0, 1, 1],
    "worked out": SCORES.mean(axis=1).round(),
    "be worked out": SCORES @ [4, 3, 2, 1] / 10,
    "can be worked out": np.median(SCORES, axis=1),
}


def sheet(judges, scores=SCORES, **more):
    entries = pd.Index([f"e{at}" for at in range(len(scores))], name="Entry")
    return pd.DataFrame(scores, entries, judges).assign(**more)


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        *((sheet(NAMED, Qux=numbers), reason) for reason, numbers in ODD.items()),
        (sheet(NUMBERED, Qux=PLAIN), "are numbered"),
        (sheet(NAMED, Total=SCORES.sum(axis=1), Qux=PLAIN), "apart"),
    ],
)
def test_one_sign_is_refused_and_either_option_settles_it(frame, reason):
    with pytest.raises(InputError, match=f"(?s){reason}.*ignore='Qux'.*layout='items-in-rows'$"):
        read_ratings(frame)
    assert read_ratings(frame, ignore="Qux").means == pytest.approx(SCORES.mean(axis=1))
    stated = read_ratings(frame, layout="items-in-rows")
    assert "Qux" in stated.judges
    assert "doubtful-line" in [notice.code for notice in stated.notices]


@pytest.mark.parametrize("numbers", ODD.values())
def test_two_signs_leave_it_out(numbers):
    ratings = read_ratings(sheet(NUMBERED, Qux=numbers))
    assert list(ratings.judges) == NUMBERED
    assert ratings.summary.endswith("left out 'Qux'.")


def test_a_full_column_beside_sparse_judges():
    scores = np.tile(SCORES, (2, 1)).astype(float)
    scores[np.add.outer(np.arange(16), np.arange(4)) % 2 == 0] = np.nan
    with pytest.raises(InputError, match="no gaps"):
        read_ratings(sheet(NAMED, scores, Qux=[3, 9, 4, 8, 5, 2, 9, 3] * 2))
    assert len(read_ratings(sheet(NAMED, scores, Chair=[3, 9, 4, 8, 5, 2, 9, 3] * 2)).judges) == 5


@pytest.mark.parametrize(
    "frame",
    [
        sheet(NAMED, Bo=PLAIN),
        sheet(NAMED, Bo=SCORES[:, 0] - 3),
        sheet(NAMED, Bo=11 - SCORES[:, 0]),
        sheet(NAMED, Bo=5),
        sheet(NUMBERED, Chair=PLAIN),
    ],
)
def test_an_unusual_judge_is_still_a_judge(frame):
    assert len(read_ratings(frame)) == frame.size
