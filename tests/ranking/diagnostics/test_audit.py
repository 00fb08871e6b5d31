import numpy as np
import pandas as pd
import pytest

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
        }
    )  # fmt: skip
    assert (y["items"], y["places"], y["error"]) == (2, 0.5, -3.5)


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
        (TABLE, sdrank.simulate("competition")[0], {}, "--item-group"),
    ],
)
def test_refusals(table, groups, options, message):
    with pytest.raises(sdrank.InputError, match=message):
        sdrank.audit(table, groups, **options)
