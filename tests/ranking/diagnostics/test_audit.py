from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

import sdrank

TABLE = pd.DataFrame(
    {
        "item": list("ABCDEU"),
        "score": [9, 7, 7, 4, 3, np.nan],
        "rank": pd.array([1, 2, 2, 4, 5, None]),
        "mean": [8, 6, 5, 9, 3, np.nan],
    }
)
GROUPS = {"A": "x", "B": "x", "C": "y", "D": "y", "E": "x", "U": "y"}


def test_an_audit_worked_by_hand():
    truth = {"A": 8, "B": 7, "C": 10, "D": 8, "E": 4}
    x, y = sdrank.audit(TABLE, GROUPS, top=2, truth=truth).set_index("group").to_dict("records")
    assert x == pytest.approx(
        {
            "items": 3, "share": 0.6, "score": 19 / 3, "rank": 8 / 3, "mean": 17 / 3,
            "change": 2 / 3, "places": 1.5, "top_share": 0.75, "places_by_size": 1.2,
            "places_by_mean": 1, "error": 0, "rmse": (2 / 3) ** 0.5,
            "places_low": 0, "places_high": 2, "p_value": 1, "beyond_chance": False,
        }
    )  # fmt: skip
    assert (y["items"], y["places"], y["error"]) == (2, 0.5, -3.5)


def ranked(groups, **columns):
    """A table in rank order, and the groups of its items."""
    table = pd.DataFrame({"item": range(len(groups)), "rank": range(1, len(groups) + 1), **columns})
    return table.assign(score=-table["rank"]), dict(enumerate(groups))


@pytest.mark.parametrize("seed", range(6))
def test_the_p_value_is_fishers(seed):
    groups = np.random.default_rng(seed).choice(list("xyz"), 40, p=[0.6, 0.3, 0.1])
    groups[: 2 * seed] = "y"
    for row in sdrank.audit(*ranked(groups), top=12).itertuples():
        cells = [[row.places, 12 - row.places], [row.items - row.places, 0]]
        cells[1][1] = 40 - np.sum(cells)
        assert row.p_value == pytest.approx(fisher_exact(cells).pvalue)
        assert row.beyond_chance == (row.p_value < 0.05 / 3)
        assert row.beyond_chance != (row.places_low <= row.places <= row.places_high)


def test_places_are_drawn_within_each_category():
    groups = np.array(list("xxyyyxyxyy"))
    table, named = ranked(groups, category=list("pppppqqqqq"), rank=[1, 2, 3, 4, 5] * 2)
    draws = product(combinations(range(5), 2), combinations(range(5, 10), 2))
    chances = np.bincount([(groups[[*p, *q]] == "x").sum() for p, q in draws]) / 100
    row = sdrank.audit(table, named, top=2).set_index("group").loc["x"]
    assert row["places"] == 3
    assert row["p_value"] == pytest.approx(chances[chances <= chances[3]].sum())


def test_luck_is_seldom_called_more_than_chance_however_many_groups():
    rng = np.random.default_rng(0)
    audits = (sdrank.audit(*ranked(rng.integers(10, size=200)), top=60) for _ in range(60))
    assert sum(audit["beyond_chance"].any() for audit in audits) <= 3


def test_a_decision_is_audited_by_what_was_selected():
    audit = sdrank.audit(TABLE.assign(selected=[True, False, True, True, False, False]), GROUPS)
    assert audit["places"].tolist() == [1, 2]
    assert audit["places_by_mean"].tolist() == [2, 1]


def test_the_direction_is_read_from_the_table():
    mirrored = TABLE.assign(score=-TABLE["score"], mean=-TABLE["mean"])
    assert sdrank.audit(mirrored, GROUPS, top=1)["places_by_mean"].tolist() == [0, 1]


def test_each_category_has_its_own_places():
    table = TABLE.head(4).assign(category=list("pqpq"), rank=[1, 1, 2, 2])
    assert sdrank.audit(table, GROUPS, top=1)["places"].tolist() == [2, 0]


def test_items_without_a_group_are_kept():
    audit = sdrank.audit(TABLE, {"A": "x", "B": ""})
    assert audit.set_index("group")["items"].to_dict() == {"(no group)": 4, "x": 1}


def test_it_shows_what_favouritism_does_for_the_minority():
    ratings, truth = sdrank.simulate("scenario2", load=20, assignment="random")
    before, after = (
        sdrank.solve(ratings, model).audit(truth=truth).set_index("group").loc["minority"]
        for model in ("quadratic", "favouritism")
    )
    assert before["error"] < -0.8
    assert after["rmse"] < before["rmse"] / 1.5
    assert after["change"] > 0.8


def test_a_budgeted_run_can_be_audited():
    ratings, truth = sdrank.simulate("scenario2", items=15, judges=10, load=4, assignment="random")
    run = sdrank.rank_with_budget(
        ratings, lambda item, _: truth[item], budget=5, top=3, strategy="random"
    )
    audit = sdrank.audit(run, ratings, top=3, truth=truth)
    assert audit["places"].sum() == pytest.approx(3)
    assert audit["items"].sum() == 15


@pytest.mark.parametrize(
    ("table", "groups", "options", "message"),
    [
        (TABLE, {"nobody": "x"}, {}, "name none of the items"),
        (TABLE, pd.Series(["x", "y"], ["A", "A"]), {}, "A more than once"),
        (TABLE, GROUPS, {"truth": {"A": 1}}, "no true score for B, C"),
        (TABLE, GROUPS, {"top": 0}, "at least 1"),
        (TABLE[["item", "score"]], GROUPS, {}, "no column rank"),
        (TABLE, sdrank.simulate("competition")[0], {}, "item_group="),
    ],
)
def test_refusals(table, groups, options, message):
    with pytest.raises(sdrank.InputError, match=message):
        sdrank.audit(table, groups, **options)
