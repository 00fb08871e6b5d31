from io import StringIO

import numpy as np
import pandas as pd
import pytest

import sdrank
from sdrank import AsymmetricLinear, InputError, Model, Quadratic, Rule


def reviews(text):
    return pd.read_csv(StringIO(text.replace(" ", "\n")))


def by_item(result, column="score"):
    return result.table.set_index("item")[column].sort_index()


HARSH = reviews("item,judge,score A,J1,9 B,J1,8 C,J1,7 A,J2,5 B,J2,4 C,J2,3 E,J2,8 F,J2,9")
APART = reviews("item,judge,score,item_group A,J1,9,x B,J1,6,x Poor,J3,2,y Poorer,J3,1,y")


def test_no_bound_binds_without_a_scale():
    result = sdrank.solve(HARSH, "quadratic")
    assert by_item(result)["F"] > 9
    assert not result.warnings


@pytest.mark.parametrize("model", ["quadratic", Model(sdrank.Huber(5))])
def test_items_held_at_a_bound_are_ranked_by_their_unbounded_scores(model):
    result = sdrank.solve(HARSH.assign(score=[9, 8, 7, 3, 2, 1, 8.9, 9]), model, scale=(1, 9))
    assert by_item(result)[["F", "E"]].tolist() == [9, 9]
    assert by_item(result, "rank")[["F", "E"]].tolist() == [1, 2]
    assert any("bound" in warning for warning in result.warnings)


def test_lower_is_better_mirrors_everything(reference):
    high = pd.read_csv(reference / "competition.csv")
    model = Model(Quadratic(0.1), AsymmetricLinear(3, 1))
    up = sdrank.solve(high, model, scale=(1, 10))
    low = high.assign(score=11 - high["score"])
    down = sdrank.solve(low, model, scale=(1, 10), lower_is_better=True)
    assert down.objective == pytest.approx(up.objective)
    assert down.table["item"].tolist() == up.table["item"].tolist()
    assert np.allclose(down.table["score"], 11 - up.table["score"])


def test_normalising_keeps_one_busy_judge_from_outvoting_four():
    rows = [("A", "busy", 3), ("B", "busy", 7), *((f"x{i}", "busy", 5) for i in range(18))]
    for judge in "klmn":
        rows += [("A", judge, 7), ("B", judge, 3), *((f"x{i}", judge, 5) for i in range(3))]
    table = pd.DataFrame(rows, columns=["item", "judge", "score"])
    plain, fair = (by_item(sdrank.solve(table, Model(normalise=on))) for on in (False, True))
    assert abs(plain["A"] - plain["B"]) < 0.5
    assert fair["A"] - fair["B"] > 2


def test_a_model_without_a_minimum_needs_a_scale_and_says_that_it_decides():
    with pytest.raises(InputError, match="scale="):
        sdrank.solve(APART, "exponential")
    result = sdrank.solve(APART, "exponential", scale=(0, 1000))
    assert by_item(result).tolist() == [1000, 997, 1000, 999]
    assert any("bound" in warning for warning in result.warnings)


def test_an_unlinked_protected_panel_is_refused_unless_asked_for():
    options = {"protect": "y", "scale": (1, 10)}
    with pytest.raises(InputError, match="Poor, Poorer"):
        sdrank.solve(APART, "group-adjusted", **options)
    result = sdrank.solve(APART, "group-adjusted", allow_unanchored=True, **options)
    assert result.table["item"][0] == "Poor"


def test_a_narrow_scale_gets_a_finer_step():
    result = sdrank.solve(HARSH.assign(score=HARSH["score"] / 1000), "quadratic")
    assert result.table["rank"].tolist() == [1, 2, 3, 4, 5]


def test_scores_are_multiples_of_the_step_inside_the_scale():
    scores = by_item(sdrank.solve(HARSH, "quadratic", scale=(2.9, 9.2), step=0.3))
    assert scores.max() == 9.0
    assert np.allclose(scores / 0.3, (scores / 0.3).round())


def test_comparisons_alone_give_their_margins_and_order():
    said = reviews("judge,better,worse,margin J,A,B,2 K,B,C,0.5 K,D,A,")
    scores = by_item(sdrank.solve(said, "quadratic"))
    assert (scores - scores["C"]).tolist() == pytest.approx([2.5, 0.5, 0, 3.5], abs=0.011)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"model": "quadratc"}, "Did you mean 'quadratic'"),
        ({"solver": "gurobi"}, "Choose from"),
        ({"solver": "pyomo:nothing"}, "no solver named"),
        ({"scale": (10, 1)}, "lower_is_better=True"),
        ({"scale": 10}, "two numbers"),
        ({"step": 0}, "above zero"),
        ({"step": 1e-15}, "grid points"),
        ({"step": 20, "scale": (1, 10)}, "smaller step="),
        ({"step": 1e300}, "other units"),
        ({"top": 0}, "at least 1"),
        ({"model": "group-adjusted"}, "protect="),
        ({"model": "group-adjusted", "protect": ["z"]}, "item group 'z'"),
        ({"protect": ["y"]}, "no group as protected"),
        ({"model": Model(rules=[Rule(judge="J9")])}, "judge 'J9'"),
        ({"model": Model(rules=[Rule(judge_group="a")])}, "judge_group"),
        ({"model": Model(deviation=lambda d: np.sqrt(np.abs(d)))}, "not convex"),
        ({"model": Model(separation=lambda d: np.minimum(d * d, 9))}, "not convex"),
        ({"model": Model(deviation=lambda d: max(d, 0))}, "array"),
        ({"model": Model(deviation=np.log)}, "not finite"),
        ({"model": Model(deviation=Quadratic(0))}, "scale="),
    ],
)
def test_bad_options_are_refused_with_the_cure(options, words):
    with pytest.raises(InputError, match=words):
        sdrank.solve(APART, **options)


def test_a_penalty_too_steep_for_doubles_is_refused():
    opposed = reviews("item,judge,score A,J1,0 B,J1,90 A,J2,95 B,J2,5 C,J2,50 C,J1,40")
    with pytest.raises(InputError, match="too steep"):
        sdrank.solve(opposed, Model(separation=sdrank.Exponential()))
