from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sdrank import InputError, LimitError, read_ratings, suggest
from sdrank.assignment.suggesting import batch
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


@pytest.fixture(params=["weighed", "in bulk"])
def either_way(request, monkeypatch):
    if request.param == "in bulk":
        monkeypatch.setattr(batch, "_MOST_WEIGHED", 2)


def test_a_batch_is_new_near_the_cutoff_and_spread(either_way):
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


def test_a_budget_above_the_open_cells_lists_each_once(either_way):
    reviews = competition()
    asked = pairs(suggest(reviews, 10**30, 10))
    assert len(asked) == len(set(asked) - set(pairs(reviews))) == 30 * 6


def test_conflicts_absence_and_the_cap_all_hold(either_way):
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


def test_unrated_items_come_first_and_new_judges_are_used(either_way):
    late = pd.DataFrame({"item": ["x", "y", "z"], "judge": "new", "score": np.nan})
    ratings = read_ratings(pd.concat([competition(), late]))
    table = suggest(ratings, 5, 10, unavailable=[f"j{j}" for j in range(9)])
    assert sorted(table["item"][:3]) == ["x", "y", "z"]
    assert table["reason"][0] == "Has no score yet; this judge's first score"
    assert table["place"].isna().tolist() == [True] * 3 + [False] * 2


def test_each_category_has_its_own_cutoff_and_keeps_its_judges(either_way):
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
        ({"scale": (1, 5)}, "outside the scale"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        suggest(competition(), **({"budget": 5, "top": 5} | options))


def test_too_large_a_table_is_refused():
    names = np.arange(8000)
    with pytest.raises(LimitError, match="dense matrix"):
        suggest(pd.DataFrame({"item": names, "judge": names, "score": names % 5}), 5, 5)
