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
        (sheet(NUMBERED, Qux=PLAIN), "named alike"),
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


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Judge,Otter,Room,Wren|Kim,4,5,3|Lee,3,1,8", "Room"),
        ("Judge,Otter,Wren,Heat|Kim,4,5,3|Lee,3,1,8", "Heat"),
        ("Judge,Otter,Seed,Range,Wren|Kim,4,5,1,3|Lee,3,1,2,8", "Range"),
        ("Film,J1,J2|Up,4,5|The Place,10,10|Cars,3,1", "The Place"),
        ("Entry,J1,J2,J3,J4,J5|Al,4,5,6,7,8|Bo,3,1,2,2,9|Max,10,10,10,10,10", "Max"),
    ],
)
def test_an_item_named_like_a_heading_is_asked_about(text, name, read):
    with pytest.raises(InputError, match=f"'{name}' may be no item") as refusal:
        read(text)
    without, whole = (read(text, **offer.options).items for offer in refusal.value.offers)
    assert set(whole) - set(without) == {name}


def test_a_stated_layout_still_leaves_out_details_and_totals(read):
    text = "Judge,Experience,Otter,Heron|Kim,3,8,5|Lee,5,7,3|Final,,7.7,4.4"
    ratings = read(text, layout="judges-in-rows")
    assert (list(ratings.items), list(ratings.judges)) == (["Heron", "Otter"], ["Kim", "Lee"])


def test_totals_do_not_say_which_way_round_a_sheet_is(read):
    with pytest.raises(InputError, match="whether its rows are items, judges"):
        read("Name,Otter,Heron,Mole,Total|Kim,8,5,3,16|Lee,7,3,4,14")


def test_numbered_entries_are_not_named_by_their_rows(read):
    ratings = read("No.,Title,J1,J2|1,112,7,9|2,106,4,5|3,101,3,1|4,105,7,6")
    assert list(ratings.items) == ["101", "105", "106", "112"]
