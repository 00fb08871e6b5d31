"""Explanations are checked against the solver's scores, which they do not compute."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sdrank
from sdrank import Model, Quadratic, Rule
from sdrank.ranking.diagnostics.explanation import ordinal

GROUPS = ({"a": 0.6, "b": 0.4},)
AVERAGING = {
    "calibrated": "calibrated",
    "favouritism": "favouritism",
    "quadratic": "quadratic",
    "normalised": Model(Quadratic(0.3), Quadratic(2), normalise=True),
    "rules": Model(
        rules=(Rule(judge="J01", weight=0.1), Rule("deviation", Quadratic(5), item_group="b"))
    ),
}


def competition(seed=0):
    ratings, _ = sdrank.simulate(
        "competition", items=25, judges=14, load=6, seed=seed,
        item_groups=GROUPS, judge_groups=GROUPS, outgroup=-1,
    )  # fmt: skip
    rng = np.random.default_rng(seed)
    ratings = replace(ratings, confidence=rng.choice([1.0, 2.0, 3.0], len(ratings)))
    # The last judge keeps a single review.
    return ratings.select(np.arange(len(ratings)) < len(ratings) - 5)


def table(*rows):
    return pd.DataFrame(rows, columns=["item", "judge", "score"])


@pytest.mark.parametrize("lower_is_better", [False, True])
@pytest.mark.parametrize("model", AVERAGING.values(), ids=AVERAGING)
def test_the_weighted_average_of_adjusted_reviews_is_the_score(model, lower_is_better):
    result = sdrank.solve(competition(), model, step=0.001, lower_is_better=lower_is_better)
    for row in result.table.itertuples():
        why = result.explain(row.item)
        reviews = why.reviews
        assert len(reviews) == row.reviews
        assert reviews["weight"].sum() == pytest.approx(1)
        adjusted = reviews["score"] + reviews["adjustment"]
        assert adjusted @ reviews["weight"] == pytest.approx(row.score, abs=0.000501)
        assert why.steps[0].total == pytest.approx(row.mean)
        assert row.mean + sum(step.change for step in why.steps) == pytest.approx(row.score)
        assert "solver" not in str(why)


@pytest.mark.parametrize("model", ["absolute", "huber", "exponential", "calibrated"])
def test_the_printed_sum_adds_up_to_the_score(model):
    result = sdrank.solve(competition(1), model, scale=(1, 10))
    for row in result.table.itertuples():
        first, *rest = result.explain(row.item).written
        total = first.total
        for _, change, shown in rest:
            total += change
            assert total == pytest.approx(shown) == round(shown, 2)
        assert total == pytest.approx(row.score)


def test_a_model_that_takes_no_average_claims_no_adjustments():
    why = sdrank.solve(competition(), "absolute").explain("P01")
    assert list(why.reviews) == ["judge", "score", "severity"]
    assert {step.what for step in why.steps} <= {"Plain mean", "The model's compromise"}


HARSH = table(
    *[(item, "kind", 8) for item in "CDE"],
    *[(item, "harsh", 3) for item in "CDE"],
    ("A", "harsh", 5),
    ("B", "kind", 7),
)


@pytest.mark.parametrize("sign", [1, -1])
def test_it_names_the_harsh_judge_as_the_reason(sign):
    ratings = HARSH.assign(score=sign * HARSH["score"])
    result = sdrank.solve(ratings, "quadratic", lower_is_better=sign < 0)
    up, down = result.explain("A"), result.explain("B")
    assert (up.rank, up.mean_rank, down.rank, down.mean_rank) == (1, 5, 5, 1)
    assert "behind C, D, E and 1 other, mainly because its judges were harsher" in up.summary
    assert f"severity improved its score by {abs(up.score - up.mean):.2f}, and" in up.summary
    assert "because its judges were more generous" in down.summary
    assert "severity worsened its score by" in down.summary


@pytest.mark.parametrize("model", ["calibrated", "favouritism", "absolute"])
def test_a_summary_cites_only_what_its_sum_shows(model):
    result = sdrank.solve(competition(2), model, step=0.25)
    cited = 0
    for why in map(result.explain, result.table["item"]):
        if found := re.search(r"\. ([^.]+) (?:left|\w+ed) its score (?:by ([\d.]+))?", why.summary):
            cited += 1
            assert abs(dict(step[:2] for step in why.written)[found[1]]) == float(found[2] or 0)
    assert cited > 10


def test_severity_and_favouritism_are_told_apart():
    result = sdrank.solve(competition(), "favouritism")
    reviews = pd.concat(result.explain(item).reviews for item in result.table["item"])
    assert reviews["for_favouritism"].abs().max() > 0.1
    both = reviews["for_severity"] + reviews["for_favouritism"]
    assert both.tolist() == pytest.approx(reviews["adjustment"].tolist())


def test_a_withdrawn_item_is_not_called_unreviewed():
    why = sdrank.solve(HARSH, "quadratic", withdraw="C").explain("C")
    assert why.summary.startswith("It was withdrawn")
    assert len(why.reviews) == 2


def test_it_says_when_the_scale_holds_a_score():
    ratings = pd.concat([HARSH, table(("F", "harsh", 10))])
    why = sdrank.solve(ratings, "quadratic", scale=(1, 10)).explain("F")
    assert why.steps[-2].total > 10
    assert why.steps[-1].what == "Keeping within the scale"


@pytest.mark.parametrize(
    "constraint", [sdrank.Order("B", "A", by=0.5), sdrank.Linear({"A": 1, "B": -2}, high=-8)]
)
def test_it_names_the_constraint_that_holds_an_item(constraint):
    result = sdrank.solve(HARSH, "quadratic", scale=(1, 10), constraints=[constraint])
    for item in "AB":
        why = result.explain(item)
        assert why.summary.endswith(f"A constraint holds it: {constraint}.")
        assert why.written[-1].what == "Meeting the constraints"
    assert "constraint" not in str(result.explain("C"))
    assert "solver" not in "".join(str(result.explain(item)) for item in "ABCDE")
    assert f"A constraint holds both: {constraint}." in result.explain("A", "B").summary


def test_comparisons_and_unrated_items():
    scores = table(("A", "x", 5), ("B", "x", 5), ("C", "x", 3), ("U", "x", None))
    orders = pd.DataFrame({"item": ["B", "A", "D"], "judge": "y", "rank": [1, 2, 3]})
    result = sdrank.solve(sdrank.read_ratings(scores, rankings=orders), "quadratic")
    assert "because of the judges' direct comparisons" in result.explain("A").summary
    assert "on comparisons alone. Judges put it ahead in 0 of 2" in result.explain("D").summary
    assert result.explain("U").rank is None
    assert "Nobody reviewed it" in str(result.explain("U"))


def test_rivals_come_from_the_same_category():
    ratings = sdrank.read_ratings(HARSH.assign(kind=list("yyyyyyxx")), category="kind")
    summary = sdrank.solve(ratings, "quadratic").explain("A").summary
    assert summary.startswith("It ranks 1st in x; by the plain mean it would be 2nd.")
    assert "no longer behind B, mainly" in summary


def test_an_unknown_item_is_refused_with_a_hint():
    with pytest.raises(sdrank.InputError, match="Did you mean 'P"):
        sdrank.solve(competition(), "quadratic").explain("P001")


def test_ordinals():
    numbers = 1, 2, 3, 4, 11, 12, 13, 21, 112, 1003
    assert " ".join(map(ordinal, numbers)) == "1st 2nd 3rd 4th 11th 12th 13th 21st 112th 1,003rd"
