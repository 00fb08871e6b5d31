import itertools

import numpy as np
import pandas as pd
import pytest

from sdrank.data.errors import InputError, LimitError
from sdrank.io.reading import read_ratings

SCORES = "item,judge,score|A,Kim,8|B,Kim,5|C,Kim,3|D,Kim,3|A,Lee,7|B,Lee,6"


def said(ratings):
    """The comparisons, as in 'Kim:A>B'."""
    c, items = ratings.comparisons, ratings.items
    parts = zip(ratings.judges[c.judge], items[c.better], items[c.worse], c.margin, strict=True)
    return " ".join(f"{j}:{a}>{b}" + ("" if np.isnan(m) else f"+{m:g}") for j, a, b, m in parts)


@pytest.mark.parametrize(
    "text",
    [
        "item,judge,rank|C,Kim,3|A,Kim,1|B,Kim,2",
        "Judge,Team,Place|Kim,A,1st|Kim,B,2nd|Kim,C,3rd",
        "Judge,1st choice,2nd choice,3rd choice|Kim,A,B,C",
        "Timestamp,Your name,Rank them [A],Rank them [B],Rank them [C]|3/14/2026,Kim,1,2,3",
        "judge,better,worse|Kim,B,C|Kim,A,B|Kim,A,C",
        "Judge,Winner,Loser,Margin|Kim,B,C,|Kim,A,B,|Kim,A,C,",
        "judge,item_a,item_b,winner|Kim,C,B,B|Kim,A,B,A|Kim,A,C,item_a",
    ],
)
def test_orders_alone(text, read):
    ratings = read(text)
    assert (said(ratings), len(ratings)) == ("Kim:A>B Kim:A>C Kim:B>C", 0)


def test_margins_ties_and_signs(read):
    assert said(read("better,worse,margin|A,B,1.5|B,C,")) == "all:A>B+1.5 all:B>C"
    assert said(read("judge,a,b,margin|Kim,A,B,-2|Kim,A,C,0")) == "Kim:A>C+0 Kim:B>A+2"
    assert said(read("judge,left,right,winner|Kim,A,B,tie")) == "Kim:A>B+0"
    assert said(read("Entry,Kim,Lee|A,1,2|B,2,1", layout="rankings")) == "Kim:A>B Lee:B>A"


def test_lists_agree_with_brute_force():
    random = np.random.default_rng(0)
    rows = [
        (i, j, random.integers(1, 5)) for i in "ABCDEFG" for j in "XYZ" if random.random() < 0.8
    ]
    pairs = itertools.product(rows, rows)
    expected = {f"{a[1]}:{a[0]}>{b[0]}" for a, b in pairs if a[1] == b[1] and a[2] < b[2]}
    ratings = read_ratings(pd.DataFrame(rows, columns=["item", "judge", "rank"]), unlisted="unseen")
    assert sorted(said(ratings).split()) == sorted(expected)


def test_a_partial_list_stands_above_the_rest_of_what_its_judge_scored(read, saved, cells):
    lists = saved("item,judge,rank|c,kim,1|A,Kim,2|AA,Ann,1|B,Ann,2", "lists.csv")
    pairs = saved("judge,better,worse,margin|Lee,B,A,1", "pairs.csv")
    ratings = read(SCORES, rankings=lists, comparisons=pairs)
    assert said(ratings) == "Ann:AA>B Kim:A>B Kim:A>D Kim:C>A Kim:C>B Kim:C>D Lee:B>A+1"
    assert cells(ratings) == cells(read(SCORES))
    assert any("AA" in notice.text for notice in ratings.notices)


def test_a_list_with_too_many_pairs_is_refused():
    frame = pd.DataFrame({"item": range(50_000), "judge": "Kim", "rank": range(50_000)})
    with pytest.raises(LimitError, match="score='rank'"):
        read_ratings(frame)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("better,worse|A,A", "line 2.*itself"),
        ("better,worse|A,B|C,", "line 3.*missing"),
        ("better,worse,margin|A,B,-1", "line 2.*negative"),
        ("a,b,winner|A,B,C", "line 2.*neither"),
    ],
)
def test_bad_comparisons(text, words, read):
    with pytest.raises(InputError, match=words):
        read(text)


def test_groups_and_categories(read, saved):
    items = saved("Team,School,Track|a,x,Junior|B,y,Junior|C,x,Senior|Z,x,Senior", "items.csv")
    judges = saved("judge,group|Kim,x|Lee,y", "judges.csv")
    ratings = read(SCORES, groups=[items, judges], item_group="School", category="Track")
    assert list(ratings.item_group) == ["x", "y", "x", ""]
    assert list(ratings.category) == ["Junior", "Junior", "Senior", ""]
    assert list(ratings.judge_group) == ["x", "y"]
    assert any("'School' for D" in notice.text for notice in ratings.notices)
    described = read(SCORES, groups=items)
    assert described.item_group is None
    assert described.item_columns["School"].tolist() == ["x", "y", "x", ""]
    with pytest.raises(InputError, match="no item or judge"):
        read(SCORES, groups=saved("item,group|Q,x", "other.csv"))
    both = read(SCORES, groups=saved("name,nation|A,x|B,x|C,y|D,y|Kim,y|Lee,x", "both.csv"))
    assert (list(both.item_group), list(both.judge_group)) == (list("xxyy"), list("yx"))


def test_a_category_counts_only_when_asked_for(read):
    text = "Entry,Category,Kim,Lee|A,x,1,2|B,y,3,4"
    assert read(text).category is None
    assert list(read(text, category="category").category) == ["x", "y"]


def test_conflicts_remove_reviews_and_are_kept(read, saved, cells):
    conflicts = saved("paper,title,email|A,On Cuts,lee|C,On Flows,Lee|Q,None,Lee", "conflicts.csv")
    ratings = read(SCORES, conflicts=conflicts)
    assert ratings.conflicts == {("A", "Lee"), ("C", "Lee"), ("Q", "Lee")}
    assert set(cells(read(SCORES))) - set(cells(ratings)) == {("A", "Lee")}
    assert "A by Lee" in " ".join(map(str, ratings.notices))
    assert "lack: Q" in " ".join(map(str, ratings.notices))


@pytest.mark.parametrize(
    "text",
    [
        "item,judge,score|A,Kim,8|A,Lee,n/a|A,Ann,7|a,Bo,COI",
        "Entry,Kim,Lee,Bo|A,8,,Conflict|B,5,4,3",
        "Judge,A,B|Kim,8,5|Bo,recused,3",
    ],
)
def test_a_conflict_marked_in_the_sheet_is_kept(text, read):
    assert read(text).conflicts == {("A", "Bo")}
