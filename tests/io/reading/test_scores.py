import numpy as np
import pandas as pd
import pytest

from sdrank.data.errors import InputError
from sdrank.io.reading import check_scores, read_ratings


def column(cells, separator=";"):
    rows = (separator.join([f"I{at}", "Kim", f'"{cell}"']) for at, cell in enumerate(cells))
    return "|".join([separator.join(["item", "judge", "score"]), *rows])


def rated(scores):
    items = [f"I{at:05}" for at in range(len(scores))]
    return read_ratings(pd.DataFrame({"item": items, "judge": "Kim", "score": scores}))


@pytest.mark.parametrize(
    ("cells", "separator", "numbers"),
    [
        (["+2", "−1", ".5", "1e1", "85%"], ",", [2, -1, 0.5, 10, 85]),
        (["7,5", "7.5", "7,125"], ";", [7.5, 7.5, 7.125]),
        (["7,125", "8,250"], ";", [7.125, 8.25]),
        (["7.125", "8"], ";", [7.125, 8]),
        (["1.234", "987"], ",", [1.234, 987]),
        (["1.234", "987,5", "1.234,5"], ";", [1234, 987.5, 1234.5]),
        (["1,234", "987.5", "1,234,567", "1 200"], ",", [1234, 987.5, 1234567, 1200]),
        (["-2: Reject", "3 (strong accept)", "4 - Marginal"], ",", [-2, 3, 4]),
        (["0", "N/A", "–", "COI", " "], ",", [0]),
    ],
)
def test_numbers_as_people_write_them(cells, separator, numbers, read):
    assert read(column(cells, separator)).score.tolist() == numbers


@pytest.mark.parametrize(
    "cell",
    [
        "seven",
        "7 or 8",
        "7-8",
        "7?",
        "1O",
        "07. Mai",
        "3-Apr",
        "3/4",
        "2026-03-04",
        "1.2.3",
        "7:30",
        "inf",
        "1e999",
        "1e308",
        "#REF!",
        "7 and a half",
        "TRUE",
        "1_0",
    ],
)
def test_an_unreadable_cell_is_named(cell, read):
    with pytest.raises(InputError, match="line 3, column 'score'"):
        read(column(["5", cell, "6"], ","))


@pytest.mark.parametrize(("cell", "separator"), [("1,234", ","), ("1.234", ";")])
def test_a_mark_that_may_group_thousands_needs_the_option(cell, separator, read):
    text = column([cell, "987"], separator)
    with pytest.raises(InputError, match=r"line 2.*decimal="):
        read(text)
    assert read(text, decimal=cell[1]).score[0] == 1.234
    assert read(text, decimal=",."[cell[1] == ","]).score[0] == 1234


def test_a_blank_criterion_leaves_the_weighted_mean_of_the_others(read):
    ratings = read(
        "item,judge,a,b,c|A,Kim,9,3,|B,Kim,1,2,4|C,Kim,,,", score={"a": 2, "b": 1, "c": 1}
    )
    assert ratings.score.tolist() == [7, 2]
    assert "criterion is blank in 1 review, first at line 2" in ratings.notices[0].text


@pytest.mark.parametrize("score", ["a=0", "a=-1", "a=lots", "a=nan", "nope"])
def test_bad_criteria_are_refused(score, read):
    with pytest.raises(InputError, match="score="):
        read("item,judge,a|A,Kim,9", score=score)


def test_only_a_weight_column_or_the_option_weighs_reviews(read):
    rows = "|A,Kim,9,4|B,Kim,5,0|C,Kim,3,|D,Kim,2,2"
    assert read("item,judge,score,confidence" + rows).confidence.tolist() == [1, 1, 1, 1]
    for ratings in (
        read("item,judge,score,Weight" + rows),
        read("item,judge,score,sure" + rows, confidence="sure"),
    ):
        assert ratings.confidence.tolist() == [4, 3, 2]
        assert ratings.rated.tolist() == [True, False, True, True]
    with pytest.raises(InputError, match="line 2, column 'weight': -1 is negative"):
        read("item,judge,score,weight|A,Kim,9,-1")


@pytest.mark.parametrize(
    "scores",
    [
        [7, 77, 6, 4],
        [8, 77, 88, 5, 3, 9],
        [5, 5, 5, 55],
        [1, 10, 5, 7, 77, 777, 2, 3, 4],
        [1, 10, -77, 5, 7, 99, 2, 3, 4],
        [85, 88, 91, 95, 93, 8.5],
        [0.1, 0.4, 0.75, 0.9, 7.5],
        [*range(1, 11)] * 500 + [77] * 20,
    ],
)
def test_slips_are_refused_unless_the_scale_admits_them(scores):
    with pytest.raises(InputError, match=r"row \d+, column 'score'.*mistyped.*scale="):
        check_scores(rated(scores), None)
    check_scores(rated(scores), (-1000, 1000))


@pytest.mark.parametrize(
    "scores",
    [
        [5] * 30 + [1],
        [1] * 30 + [10],
        [0] * 30 + [100],
        [100] * 30 + [20],
        [85, 88, 91, 95, 93, 40],
        [85, 88, 91, 95, 93, 0],
        [1, 2, 3, 80, 90, 95],
        [1, 90],
    ],
)
def test_honest_scores_pass(scores):
    assert check_scores(rated(scores), None) is None


def test_one_judge_on_another_scale_is_refused(read):
    ratings = read("Entry,J1,J2,J3|A,8,7,90|B,5,6,40|C,9,10,80|D,3,2,20|E,6,6,70")
    with pytest.raises(InputError, match=r"column 'J3'.* 90 .*2 to 10.*scale="):
        check_scores(ratings, None)
    check_scores(ratings, (0, 100))


def test_heavy_tails_pass():
    random = np.random.default_rng(0)
    draws = [random.lognormal(3, 1.5, 300) for _ in range(50)]
    draws += [random.standard_t(2, 300) for _ in range(50)]
    assert [check_scores(rated(scores), None) for scores in draws] == [None] * 100


@pytest.mark.parametrize("scale", [None, (1, 25)])
def test_a_slip_cannot_hide_in_a_mean_of_criteria(scale, read):
    text = "item,judge,a,b|A,Kim,7,8|B,Kim,77,2|C,Kim,5,9|D,Kim,9,10"
    with pytest.raises(InputError, match=r"line 3.* a score 77"):
        check_scores(read(text, score={"a": 1, "b": 9}), scale)


def test_a_score_outside_the_scale_is_placed(read):
    with pytest.raises(InputError, match=r"line 3, column 'Lee'.* 11 .*1 to 10"):
        check_scores(read("Entry,Kim,Lee|A,1,10|B,4,11"), (1, 10))


def test_real_data_needs_no_options(real_data):
    for path in real_data.glob("*.csv"):
        ratings = read_ratings(path)
        check_scores(ratings, None)
        frame = pd.read_csv(path, keep_default_na=False)
        if "score" in frame:
            assert ratings.means == pytest.approx(frame.groupby("item")["score"].mean().to_numpy())
        extra = set(frame) - {"item", "judge", "score", "rank", "item_group", "judge_group"}
        assert all(name in ratings.summary for name in extra)
