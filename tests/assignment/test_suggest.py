from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sdrank import InputError, assign, read_ratings, solve, suggest
from sdrank.assignment.suggesting import next_stage
from sdrank.selection.verdicts import TOO_CLOSE, verdicts
from sdrank.simulation import masks


def competition(panels=None, items=30, judges=9, seed=0):
    """Items get worse from i00 on, and panels take them in turn."""
    rng = np.random.default_rng(seed)
    shape = items, judges
    scores = (
        np.linspace(9, 2, items)[:, None] + rng.normal(0, 0.5, judges) + rng.normal(0, 0.7, shape)
    )
    mask = masks.random_reviews(shape, 3, rng)
    if panels:
        mask = np.arange(items)[:, None] % panels == np.arange(judges) % panels
    cells = zip(*np.nonzero(mask), strict=True)
    rows = [(f"i{i:02}", f"j{j}", round(scores[i, j], 1)) for i, j in cells]
    return pd.DataFrame(rows, columns=["item", "judge", "score"])


def pairs(table):
    return list(zip(table["item"], table["judge"], strict=True))


def test_a_batch_is_new_near_the_cutoff_and_spread():
    reviews = competition()
    table = suggest(reviews, budget=12, top=10)
    assert len(set(pairs(table)) - set(pairs(reviews))) == 12
    assert table["item"].between("i04", "i16").all()
    assert table["item"].value_counts().max() <= 4
    assert table["judge"].value_counts().max() <= 4
    assert table["reason"].str.contains("the top 10, on 3 reviews").all()


def test_row_order_changes_nothing_and_a_smaller_batch_comes_first():
    reviews = competition()
    shuffled = reviews.sample(frac=1, random_state=0)
    assert suggest(reviews, 12, 10).head(5).equals(suggest(shuffled, 5, 10))


def test_lower_is_better_mirrors_the_scores():
    reviews = competition()
    mirrored = reviews.assign(score=-reviews["score"])
    assert suggest(mirrored, 8, 5, lower_is_better=True).equals(suggest(reviews, 8, 5))


def test_a_budget_above_the_open_cells_lists_each_once():
    reviews = competition()
    asked = pairs(suggest(reviews, 10**30, 10))
    assert len(asked) == len(set(asked) - set(pairs(reviews))) == 30 * 6


def test_conflicts_absence_and_the_cap_all_hold():
    reviews = competition()
    wanted = pairs(suggest(reviews, 6, 10))
    ratings = replace(read_ratings(reviews), conflicts=frozenset(wanted[:3]))
    table = suggest(ratings, 100, 10, conflicts=wanted[3:], unavailable="j4", max_extra=2)
    assert not set(pairs(table)) & set(wanted)
    assert table["judge"].value_counts().to_dict() == {f"j{j}": 2 for j in range(9) if j != 4}


@pytest.mark.parametrize("options", [{"budget": 0}, {"budget": 5, "max_extra": 0}])
def test_nothing_to_ask_gives_an_empty_table(options):
    table = suggest(competition(), top=5, **options)
    assert table.empty
    assert list(table) == ["item", "judge", "reason", "place", "reviews"]


def test_the_first_questions_link_all_panels():
    reviews = competition(panels=4, judges=8)
    table = suggest(reviews, 6, 10)
    assert table["reason"].str.contains("links panels").tolist() == [True] * 3 + [False] * 3
    linked = pd.concat([reviews, table.head(3)[["item", "judge"]].assign(score=5.0)])
    assert (read_ratings(linked).panel == 0).all()


def test_unrated_items_come_first_and_new_judges_are_used():
    late = pd.DataFrame({"item": ["x", "y", "z"], "judge": "new", "score": np.nan})
    ratings = read_ratings(pd.concat([competition(), late]))
    table = suggest(ratings, 5, 10, unavailable=[f"j{j}" for j in range(9)])
    assert sorted(table["item"][:3]) == ["x", "y", "z"]
    assert table["reason"][0] == "Has no score yet; this judge's first score"
    assert table["place"].isna().tolist() == [True] * 3 + [False] * 2


def test_each_category_has_its_own_cutoff_and_keeps_its_judges():
    first, second = competition(), competition(seed=1)
    second = second.assign(item="b" + second["item"], judge="b" + second["judge"])
    second["score"] += 20
    both = pd.concat([first.assign(stream="a"), second.assign(stream="b")])
    table = suggest(read_ratings(both, category="stream"), 16, 5)
    assert table["category"].value_counts().reindex(["a", "b"]).min() >= 3
    assert table["place"].max() <= 12
    assert (table["item"].str.startswith("b") == table["judge"].str.startswith("b")).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": -1}, "budget must be a whole number"),
        ({"budget": 2.5}, "budget must be a whole number"),
        ({"top": 0}, "top must be a whole number"),
        ({"max_extra": -1}, "cap on a judge's extra reviews"),
        ({"unavailable": ["j11"]}, "Unknown judge 'j11'"),
        ({"conflicts": [("i0", "j1")]}, "Unknown item 'i0'"),
        ({"conflicts": ("i00", "j1")}, r"\(item, judge\) pairs"),
        ({"budget": None}, "How many reviews"),
        ({"top": None}, "Say how many"),
        ({"capacty": 3}, "Did you mean 'capacity'"),
        ({"scale": (1, 5)}, "outside the scale"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        suggest(competition(), **({"budget": 5, "top": 5} | options))


def test_places_and_verdicts_are_those_of_solve():
    reviews = competition()
    result = solve(reviews, top=10)
    rows = result.table.assign(verdict=verdicts(result)).set_index("item")
    table = suggest(reviews, 10**6, 10)
    assert table["place"].tolist() == rows["rank"][table["item"]].tolist()
    close = rows["verdict"][table["item"]].isin(TOO_CLOSE)
    assert table["reason"].str.startswith("Too close").tolist() == close.tolist()
    assert 0 < close.sum() < len(close)


def scored(table, seed=0):
    rng = np.random.default_rng(seed)
    quality = table["item"].str[1:].astype(int) * 37 % 120 / 15
    return table[["item", "judge"]].assign(score=(quality + rng.normal(1, 1, len(table))).round())


def test_the_rosters_rules_hold_and_reviews_still_out_count(fair):
    items, judges = fair
    plan = assign(items.iloc[1:], judges.iloc[:-1], 3).table
    back = scored(plan.sample(frac=0.8, random_state=0))
    table = suggest(back, 10**6, 24, items=items, judges=judges, keep=plan)
    assert not set(pairs(table)) & set(pairs(plan))
    rows = pd.concat([plan, table]).merge(items, on="item").merge(judges, on="judge")
    assert all(row.category in row.expertise.split("; ") for row in rows.itertuples())
    assert (rows["school_x"] != rows["school_y"]).all()
    spare = judges["capacity"].to_numpy() - rows["judge"].value_counts().sort_index().to_numpy()
    assert spare.min() == np.median(spare) == 0
    assert table["item"][0] == "P000"


def test_reviews_still_out_lower_what_more_can_gain():
    reviews = competition()
    first = next_stage(reviews, 15, 10)
    second = next_stage(reviews, 15, 10, keep=first.table)
    assert second.misplaced == pytest.approx(first.misplaced - first.gain, rel=0.2)
    assert 0 < second.gain < first.gain
    assert "counting 15 reviews still out" in second.summary


def test_a_blank_row_is_still_out_unless_it_only_fills_a_grid():
    reviews = competition()
    wanted = suggest(reviews, 5, 10)
    with_blanks = pd.concat([reviews, wanted[["item", "judge"]]])
    assert not set(pairs(suggest(with_blanks, 10**6, 10))) & set(pairs(wanted))
    grid = reviews.pivot(index="item", columns="judge", values="score").stack().rename("score")
    assert pairs(suggest(grid.reset_index(), 5, 10)) == pairs(wanted)


def test_it_says_when_more_reviews_are_not_worth_it():
    reviews = competition()
    assert not next_stage(reviews, 5, 10).notices
    reviews["score"] += 20 * (reviews["item"] < "i10")
    stage = next_stage(reviews, 5, 10)
    assert [notice.code for notice in stage.notices] == ["not-worth-it"]
    assert (len(stage.table), stage.worthwhile) == (5, 0)
