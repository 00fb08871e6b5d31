import numpy as np
import pytest

from sdrank.data.errors import InputError
from sdrank.io.reading import check_scores

ROWS = "|A,Kim,40,8,48|B,Kim,40,,40|C,Kim,20,9,29|D,Kim,,,0"


@pytest.mark.parametrize(
    ("method", "talk"),
    [("Method (50)", "Talk (10)"), ("Method /50", "Talk /10"), ("M (out of 50)", "T [10 pts]")],
)
def test_a_blank_criterion_counts_as_the_share_reached_in_the_others(method, talk, read):
    text = f"Entry,Judge,{method},{talk},Total" + ROWS
    totals, means = read(text), read(text, score=[method, talk])
    assert totals.score.tolist() == pytest.approx([48, 48, 29])
    assert means.score.tolist() == pytest.approx([24, 24, 14.5])
    assert totals.maxima == means.maxima == {method: 50, talk: 10}
    assert totals.outstanding == {("D", "Kim")}
    np.testing.assert_equal(totals.criteria[talk].tolist(), [8, np.nan, 9])
    check_scores(totals, (12, 60))


def test_maxima_can_be_stated(read):
    text = "Entry,Judge,Method,Talk,Total" + ROWS
    ratings = read(text, score=["Method", "Talk"], maximum=["method=50", "Talk=10"])
    assert ratings.score.tolist() == pytest.approx([24, 24, 14.5])
    with pytest.raises(InputError, match=r"line 2.* 40 is above the 30"):
        read(text, maximum={"Method": 30, "Talk": 10})
    with pytest.raises(InputError, match="No maximum is stated for Talk"):
        read(text, maximum="Method=50")


def test_without_maxima_missing_a_small_criterion_still_does_not_help(read):
    a, b, _ = read("Entry,Judge,Method,Talk,Total" + ROWS, score=["Method", "Talk"]).score
    assert b == pytest.approx(a, rel=0.1)


def test_a_stated_total_stands(read):
    text = "Entry,Judge,Method (50),Talk (10),Total" + ROWS
    ratings = read(text, score="Total")
    assert ratings.score.tolist() == [48, 40, 29]
    (notice,) = (one for one in ratings.notices if one.code == "blank-criterion")
    assert read(text, score="Total", **notice.remedy[1].options).score[1] == pytest.approx(48)


@pytest.mark.parametrize("void", ["0", "#DIV/0!"])
def test_an_average_over_blanks_is_no_review_and_over_zeros_is_one(void, read):
    text = (
        f"Entry,Judge,Wit,Grit,Weighted score|A,Kim,8,6,7.5|A,Lee,,,{void}|B,Kim,0,0,0|B,Lee,4,8,5"
    )
    assert read(text).means.tolist() == [7.5, 2.5]


def test_equal_weighted_means_are_exactly_equal(read):
    ratings = read("item,judge,a,b|A,Kim,8,4|B,Kim,6,10", score={"a": 3, "b": 1})
    assert ratings.score.tolist() == [7, 7]


BY_ROW = "|A,Kim,Wit,8,3,10|A,Kim,Grit,2,1,5|B,Kim,Wit,4,3,10|B,Kim,Grit,,1,5"


def test_a_row_for_each_criterion(read):
    ratings = read("item,judge,criterion,score,weight,max" + BY_ROW)
    assert (ratings.weights, ratings.maxima) == ({"Grit": 1, "Wit": 3}, {"Grit": 5, "Wit": 10})
    assert ratings.score.tolist() == [6.5, (3 * 4 + 2) / 4]
    assert not ratings.outstanding
    text = "item,judge,Onderdeel,score,x,y" + BY_ROW
    assert read(text, score="Wit").score.tolist() == [8, 4]
    assert read(text, criterion="Onderdeel", ignore="Wit").score.tolist() == [2]
    with pytest.raises(InputError, match="Unknown criterion 'Wot'"):
        read(text, criterion="Onderdeel", score="Wot")


def test_real_rubric(real_data):
    from sdrank.io.reading import read_ratings

    ratings = read_ratings(real_data / "uto_rubric.csv")
    assert ratings.criteria.shape == (670, 9)
