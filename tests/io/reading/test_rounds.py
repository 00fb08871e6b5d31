import numpy as np
import pandas as pd
import pytest

import sdrank
from sdrank.data.errors import InputError
from sdrank.io.reading import read_ratings

FIRST = "A,Kim,9,{0}|A,Lee,9,{0}|B,Kim,8,{0}|B,Lee,8,{0}|C,Kim,7,{0}|C,Lee,8,{0}"
LAST = "A,Kim,2,{1}|A,Ann,4,{1}|B,Kim,5,{1}|B,Ann,5,{1}"
TEXT = f"item,judge,score,round|{LAST}|{FIRST}"


@pytest.mark.parametrize(
    "names", [("1", "2"), ("9", "10"), ("Semi-final", "Final"), ("Top 10", "Top 3"), ("Z", "Y")]
)
def test_a_knockout_is_ordered_by_the_last_round_reached(names, read):
    with pytest.raises(InputError, match=r"(?s)rounds='knockout'.*rounds='pooled'"):
        read(TEXT.format(*names))
    ratings = read(TEXT.format(*names), rounds="knockout")
    assert (ratings.reached.tolist(), ratings.means.tolist()) == ([1, 1, 0], [3, 5, 7.5])
    assert sdrank.solve(ratings).table["item"].tolist() == ["B", "A", "C"]


def test_pooled_rounds_keep_every_review(read, saved):
    ratings = read(TEXT.format(1, 2), rounds="pooled")
    assert (ratings.reached, ratings.means.tolist()) == (None, [6, 6.5, 7.5])
    assert list(ratings.judges) == ["Ann", "Kim", "Kim (round 2)", "Lee"]
    assert (np.diff(ratings.judge * 3 + ratings.item) > 0).all()
    assert sorted(ratings.score[ratings.round == "2"]) == [2, 4, 5, 5]
    barred = read(TEXT.format(1, 2), rounds="pooled", conflicts=saved("item,judge|A,Kim", "c.csv"))
    assert barred.means[0] == 6.5
    assert ("A", "Kim (round 2)") in barred.conflicts


def test_nothing_is_asked_where_no_item_is_knocked_out(read):
    ratings = read("item,judge,score,round|A,Kim,9,1|B,Kim,5,1|A,Lee,7,2|B,Lee,4,2")
    assert (ratings.reached, ratings.means.tolist()) == (None, [8, 4.5])


def test_a_knockout_needs_its_column(read):
    with pytest.raises(InputError, match="round="):
        read("item,judge,score|A,Kim,9", rounds="knockout")


def test_files_named_as_rounds(saved):
    files = [saved("Entry,Kim,Lee|A,9,9|B,8,8|C,7,7", "round_1.csv")]
    files.append(saved("Entry,Ann,Bo|A,1,2|B,5,5", "final.csv"))
    with pytest.raises(InputError, match="rounds="):
        read_ratings(files)
    assert read_ratings(files, rounds="knockout").reached.tolist() == [1, 1, 0]


def test_chopin(real_data):
    path = real_data / "chopin_2025_all.csv"
    assert "item='pianist', rounds='knockout'" in str(read_ratings(path).notices[0])
    with pytest.raises(InputError, match="1, 2, 3, final"):
        read_ratings(path, item="pianist")
    ranked = sdrank.solve(read_ratings(path, item="pianist", rounds="knockout")).table["item"]
    stages = pd.read_csv(path).groupby("pianist")["stage"].nunique()
    assert stages[ranked].tolist() == [4] * 11 + [3] * 9 + [2] * 20 + [1] * 44
