"""Who is who, what is kept about them, and what ballots say."""

import pandas as pd
import pytest

import sdrank
from sdrank.data.errors import InputError
from sdrank.io.reading import read_ratings

OTHERS = "|Comet,Kim,7,{c}|Comet,Ann,7,{c}|Nova,Lee,5,{d}|Nova,Raj,6,{d}"
ROCKETS = "|Rocket,Kim,9,{a}|Rocket,Lee,8,{a}|Rocket,Ann,3,{b}|Rocket,Raj,4,{b}" + OTHERS


@pytest.mark.parametrize(
    "text",
    [
        "Project,Judge,Score,Stand" + ROCKETS.format(a=1, b=2, c=3, d=4),
        "Project,Judge,Score,School" + ROCKETS.format(a="North", b="South", c="North", d="South"),
        "Project,Judge,Score,Class"
        + ROCKETS.format(a="Junior", b="Senior", c="Junior", d="Senior"),
        "Project,School,Kim,Lee,Ann|Rocket,N,9,8,|Rocket,S,,,3|Comet,N,7,7,7|Nova,S,5,5,5|Sun,S,1,2,3",
    ],
)
def test_two_entries_with_one_name_are_not_merged(text, read):
    with pytest.raises(InputError, match="Rocket") as refusal:
        read(text)
    ratings = read(text, **refusal.value.offers[0].options)
    assert ratings.means.max() == 8.5
    assert sum("Rocket" in name for name in ratings.items) == 2


def test_two_rows_with_one_name_need_a_word_even_if_nothing_tells_them_apart(read):
    text = "Entry,Kim,Lee|A,9,|A,,3|B,1,2|C,3,3|D,4,5|E,5,6"
    with pytest.raises(InputError, match="two rows, 2 and 3"):
        read(text)
    assert read(text, duplicates="last").means[0] == 6


@pytest.mark.parametrize("other", ["Otter.", "Ｏｔｔｅｒ", "otter", "Otter,"])
def test_one_name_spelt_two_ways(other, read):
    ratings = read(f'item,judge,score|Otter,Kim,8|Otter,Ann,8|"{other}",Lee,2')
    assert (list(ratings.items), ratings.notices[0].code) == (["Otter"], "merged-names")


def test_names_that_only_look_alike_stay_apart(read):
    ratings = read("item,judge,score|1.1,Kim,8|11,Kim,2|C,Kim,1|C++,Kim,1|José,Kim,3|Jose,Kim,4")
    assert len(ratings.items) == 6
    assert "Jose, José" in ratings.notices[0].text


def test_the_column_that_tells_rows_apart_comes_before_duplicates(read):
    text = "Diver,Sprong,Judge,Score|A,1,Kim,8|A,2,Kim,2|B,1,Kim,5|B,2,Kim,6"
    with pytest.raises(InputError, match=r"(?s)'Sprong' tells.*duplicates=") as refusal:
        read(text, item="Diver")
    assert not any("duplicates" in offer.options for offer in refusal.value.offers)


@pytest.mark.parametrize(
    "times",
    [
        ("46095.48", "46083.4"),
        ("3/14/2026 10:00", "3/9/2026 9:00"),
        ("01.04.2026 08:00", "31.03.2026 09:00"),
        ("2026-03-14T13:00:00Z", "2026-03-14T09:00:00Z"),
        ("3/14/2026 1:00:00 PM", "3/14/2026 11:00:00 AM"),
    ],
)
def test_the_last_review_is_the_latest(times, read):
    text = "Time,item,judge,score|{},A,Kim,9|{},A,Kim,2".format(*times)
    assert read(text, duplicates="last").score.tolist() == [9]


def test_dates_that_do_not_exist_are_no_times(read):
    ratings = read("When,item,judge,score|0/0/2026,A,Kim,9|0/0/2026,B,Kim,2")
    assert pd.isna(ratings.time).all()


def test_dates_that_could_be_either_way_round_settle_nothing(read):
    with pytest.raises(InputError, match="day or the month"):
        read("When,item,judge,score|01/02/2026,A,Kim,9|02/01/2026,A,Kim,2", duplicates="last")


@pytest.mark.parametrize(
    "text",
    [
        "item,judge,score|Ada,ada,10|Ada,Ben,4|Ben,ada,6",
        "Entry,Ada,Ben|Ada,10,4|Ben,6,",
        "item,judge,score|1021,1021,10|1021,1022,4|1022,1021,6",
        "Project,Author,Judge,Score|A,Ada,Ada,10|A,Ada,Ben,4|B,Ben,Ada,6",
    ],
)
def test_self_reviews_do_not_count_unasked(text, read):
    assert (read(text).means.tolist(), len(read(text).conflicts)) == ([4, 6], 1)
    assert read(text, self_reviews="keep").means.tolist() == [7, 6]


def test_item_1_is_not_judge_1(read):
    text = "item,judge,score|1,1,10|1,2,4|2,1,6"
    assert read(text).means.tolist() == [7, 6]
    assert read(text, self_reviews="drop").means.tolist() == [4, 6]


@pytest.mark.parametrize(
    "text",
    ["item,judge,score|A,Kim,8|A,Tom,1|B,Tom,3|C,Kim,5", "Entry,Kim,Tom,Lee|A,8,1,|B,,3,|C,5,,"],
)
def test_ignoring_an_item_or_a_judge(text, read, cells):
    ratings = read(text, ignore=["tom", "C"])
    assert (cells(ratings), list(ratings.items)) == ({("A", "Kim"): 8}, ["A", "B"])
    with pytest.raises(InputError, match="'Tim' to ignore"):
        read(text, ignore="Tim")


@pytest.mark.parametrize(
    "text",
    [
        "Entry,Title,Judge,Score,Comments|"
        "B,Emma,Kim,5,|A,Ulysses,Kim,8,Too long|A,,Lee,7,Fine|C,Kim's,Lee,,",
        "Entry,Title,Kim,Kim's comments,Lee,Lee comment|"
        "B,Emma,5,,,|A,Ulysses,8,Too long,7,Fine|C,Kim's,,,,",
    ],
)
def test_comments_and_the_items_own_columns_are_kept(text, read):
    ratings = read(text)
    assert ratings.item_columns.to_dict("list") == {"Title": ["Ulysses", "Emma", "Kim's"]}
    assert ratings.comments.iloc[:, 0].tolist() == ["Too long", "", "Fine"]
    assert ratings.select(ratings.score == 7).comments.iloc[:, 0].tolist() == ["Fine"]


def test_an_entrant_has_a_conflict_in_each_category(read, saved):
    text = "Event,item,judge,score|X,A,Kim,9|Y,A,Kim,8|X,A,Lee,1|Y,A,Lee,2"
    ratings = read(text, category="Event", conflicts=saved("item,judge|A,Kim", "c.csv"))
    assert dict(zip(ratings.items, ratings.means, strict=True)) == {"A (X)": 1, "A (Y)": 2}


BALLOTS = [
    ("Kim", "Rare", "Fog"),
    ("Lee", "Fog", "Pier"),
    ("Ann", "Fog", "Moth"),
    ("Bo", "Fog", "Pier"),
]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(BALLOTS, columns=["Name", "1st choice", "2nd choice"]),
        pd.DataFrame(
            [(b[0], b[rank], rank) for b in BALLOTS for rank in (1, 2)],
            columns=["judge", "item", "rank"],
        ),
    ],
)
def test_an_item_on_one_ballot_does_not_beat_one_that_tops_the_rest(frame):
    assert sdrank.solve(frame).table["item"][0] == "Fog"
    assert sdrank.solve(read_ratings(frame, unlisted="unseen")).table["item"][0] == "Rare"


def test_lists_of_assigned_items_say_nothing_of_the_others():
    rows = [(f"I{(j + at) % 12}", f"J{j}", at + 1) for j in range(12) for at in range(3)]
    assert (
        len(read_ratings(pd.DataFrame(rows, columns=["item", "judge", "rank"])).comparisons) == 36
    )


def test_ranks_start_again_in_each_category(read):
    text = "item,judge,rank,Class|A,Kim,1,x|B,Kim,2,x|C,Kim,1,y|D,Kim,2,y"
    said = read(text, category="Class").comparisons
    assert (said.better.tolist(), said.worse.tolist()) == ([0, 2], [1, 3])
