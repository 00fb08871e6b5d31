"""The judges' table, the disputes, the movers and leaving out one judge."""

import numpy as np
import pandas as pd
import pytest

import sdrank


def crossed(offsets, items=12, noise=0.3):
    rng = np.random.default_rng(0)
    truth = np.linspace(2, 8, items)
    rows = [
        (f"P{item:02}", judge, truth[item] + offset + rng.normal(0, noise))
        for judge, offset in offsets.items()
        for item in range(items)
    ]
    return pd.DataFrame(rows, columns=["item", "judge", "score"])


@pytest.mark.parametrize("model", ["calibrated", "quadratic", "huber"])
def test_severity_is_positive_for_the_harsh_in_either_direction(model):
    scores = crossed({"harsh": -2, "kind": 2, "x": 0, "y": 0})
    severity = sdrank.solve(scores, model).judges.set_index("judge")["severity"]
    assert severity.tolist() == pytest.approx([2, -2, 0, 0], abs=0.3)
    mirrored = sdrank.solve(scores.assign(score=-scores["score"]), model, lower_is_better=True)
    assert mirrored.judges["severity"].tolist() == pytest.approx(severity.tolist(), abs=0.01)


def test_a_lifted_panel_does_not_make_its_judges_severe():
    result = sdrank.solve(crossed({"x": 0, "y": 0}), "exponential", scale=(0, 20))
    assert result.table["score"].max() == 20
    assert result.judges["severity"].abs().max() < 0.2


def test_agreement_is_the_correlation_with_the_others():
    scores = crossed(dict.fromkeys("abcd", 0), noise=2)
    wide = scores.pivot_table("score", "item", "judge")
    expected = [wide[judge].corr(wide.drop(columns=judge).mean(axis=1)) for judge in wide]
    assert sdrank.solve(scores, "quadratic").judges["agreement"].tolist() == pytest.approx(expected)


def test_flat_lone_and_absent_judges_have_no_agreement():
    scores = crossed(dict.fromkeys("abc", 0))
    scores.loc[scores["judge"] == "c", "score"] = 0.1
    more = pd.DataFrame({"item": "P00", "judge": ["lone", "none"], "score": [4, None]})
    judges = sdrank.solve(pd.concat([scores, more])).judges.set_index("judge")
    assert judges["agreement"].isna().tolist() == [False, False, True, True, True]
    assert judges["reviews"].tolist() == [12, 12, 12, 1, 0]


def test_penalty_shares_follow_the_definition():
    scores = crossed({"a": 0, "b": 1, "c": -1}, items=5, noise=1)
    result = sdrank.solve(scores, "absolute")
    residuals = scores["item"].map(result.table.set_index("item")["score"]) - scores["score"]
    expected = [
        np.abs(own.to_numpy()[:, None] - own.to_numpy()).sum() + own.abs().sum()
        for _, own in residuals.groupby(scores["judge"])
    ]
    assert (result.judges["penalty_share"] * result.objective).tolist() == pytest.approx(expected)


def test_a_contrary_judge_stands_out():
    scores = crossed(dict.fromkeys("abcdef", 0), items=20)
    scores.loc[scores["judge"] == "f", "score"] *= -1
    judge = sdrank.solve(scores).judges.iloc[-1]
    assert judge["kind"] == "reverses"
    assert judge["agreement"] < -0.9


def test_a_slip_is_the_top_dispute_and_a_harsh_judge_is_not():
    scores = crossed({"harsh": -5, "x": 0, "y": 0, "z": 0})
    scores.loc[(scores["item"] == "P07") & (scores["judge"] == "y"), "score"] += 3
    result = sdrank.solve(scores)
    assert result.disputed_items(1)["item"].tolist() == ["P07"]
    review = result.disputed_reviews(3).iloc[0]
    assert (review["item"], review["judge"]) == ("P07", "y")
    assert review["gap"] == pytest.approx(3, abs=0.8)


def test_judges_who_agree_have_no_disputes():
    result = sdrank.solve(crossed(dict.fromkeys("abc", 0), noise=0))
    assert result.disputed_items().empty
    assert result.disputed_reviews().empty


def test_breaking_a_tie_is_no_move():
    rows = [("A", "x", 6), ("B", "y", 6), ("C", "x", 1), ("C", "y", 4), ("D", "y", 6.5)]
    scores = pd.DataFrame(rows, columns=["item", "judge", "score"])
    movers = sdrank.solve(scores, "quadratic").movers.set_index("item")
    assert movers["mean_rank"].to_dict() == {"D": 1, "A": 2, "B": 2, "C": 4}
    assert movers["rank"].to_dict() == {"A": 1, "D": 2, "B": 3, "C": 4}
    assert movers["gain"].to_dict() == {"A": 1, "D": -1, "B": 0, "C": 0}


def top_of(result, top):
    return set(result.table["item"][result.table["rank"] <= top])


@pytest.mark.parametrize("model", ["calibrated", "absolute"])
def test_influence_is_what_solving_the_smaller_file_gives(model):
    scores = sdrank.simulate("competition", items=16, judges=8, load=6)[0].to_frame()
    result = sdrank.solve(scores, model)
    influence = result.influence(4)
    assert set(influence["method"]) == {"solved"}
    assert influence["changes"].any()
    for row in influence.itertuples():
        without = top_of(sdrank.solve(scores[scores["judge"] != row.judge], model), 4)
        assert set(row.enters) == without - top_of(result, 4)
        assert set(row.leaves) == top_of(result, 4) - without
        assert row.changes == (without != top_of(result, 4))


@pytest.mark.parametrize("sign", [1, -1])
def test_the_estimate_finds_a_judge_who_props_up_an_item(sign):
    scores = crossed(dict.fromkeys("abcd", 0), noise=0.05)
    scores.loc[(scores["item"] == "P07") & (scores["judge"] == "c"), "score"] += 5.5
    scores["score"] *= sign
    result = sdrank.solve(scores, "quadratic", lower_is_better=sign < 0)
    influence = result.influence(3, solves=0)
    assert set(influence["method"]) == {"estimated"}
    assert influence[influence["changes"]][["judge", "leaves"]].values.tolist() == [["c", ("P07",)]]
    assert result.influence(3, solves=1)["method"].value_counts()["solved"] == 1


def test_nothing_is_estimated_from_rankings():
    orders = pd.DataFrame({"item": list("ABCBAC"), "judge": list("xxxyyy"), "rank": [1, 2, 3] * 2})
    result = sdrank.solve(orders)
    assert result.influence(1, solves=0)["changes"].isna().all()
    assert set(result.influence(1)["leaves"]) == {("A",), ("B",)}
    assert result.judges["upheld"].tolist() == pytest.approx([5 / 6, 5 / 6])


def test_influence_needs_a_top():
    with pytest.raises(sdrank.InputError, match="top="):
        sdrank.solve(crossed({"a": 0})).influence()
