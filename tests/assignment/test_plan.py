from collections import Counter
from itertools import combinations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sdrank import InputError, assign, simulate


def panels(table):
    return nx.number_connected_components(nx.from_pandas_edgelist(table, "item", "judge"))


@given(st.integers(1, 30), st.integers(2, 30), st.integers(2, 6), st.integers(0, 99))
def test_an_assignment_is_balanced_and_connected(items, judges, reviews, seed):
    assume(reviews <= judges and items * reviews >= items + judges - 1)
    plan = assign(items, judges, reviews, seed=seed)
    assert not plan.table.duplicated().any()
    assert plan.table["item"].value_counts().tolist() == [reviews] * items
    assert np.ptp(plan.loads.to_numpy()) <= 1
    assert plan.panels == panels(plan.table) == 1


@pytest.mark.parametrize("seed", range(10))
def test_the_sparsest_design_becomes_a_tree(seed):
    assert panels(assign(40, 81, 3, seed=seed).table) == 1
    ratings = simulate(items=41, judges=20, load=3, assignment="connected", seed=seed).ratings
    assert panels(ratings.to_frame()) == 1
    assert set(ratings.load) == {3}


@pytest.mark.parametrize("seed", range(40))
def test_with_conflicts_the_heaviest_load_is_the_least_possible(seed):
    rng = np.random.default_rng(seed)
    items, judges = list("abcde"), list("WXYZ")
    free = {i: [str(j) for j in rng.choice(judges, rng.integers(2, 4), False)] for i in items}
    conflicts = {(i, j) for i, j in product(items, judges) if j not in free[i]}
    choices = product(*(combinations(free[item], 2) for item in items))
    best = min(max(Counter(sum(choice, ())).values()) for choice in choices)
    plan = assign(items, judges, 2, conflicts=conflicts, seed=seed)
    assert not conflicts & set(plan.table.itertuples(index=False, name=None))
    assert plan.table.drop_duplicates()["item"].value_counts().tolist() == [2] * 5
    assert plan.loads.max() == best
    assert plan.panels == panels(plan.table)


@pytest.mark.parametrize("seed", range(10))
def test_many_conflicts_leave_it_balanced_and_connected(seed):
    rng = np.random.default_rng(seed)
    items, judges = [f"i{n}" for n in range(60)], [f"j{n}" for n in range(55)]
    conflicts = {pair for pair in product(items, judges) if rng.random() < 0.4}
    plan = assign(items, judges, 2, conflicts=conflicts)
    assert not conflicts & set(plan.table.itertuples(index=False, name=None))
    assert (plan.loads.min(), plan.loads.max(), panels(plan.table)) == (2, 3, 1)
    assert not plan.warnings


def test_it_says_when_conflicts_split_the_panels():
    conflicts = [*product("ab", "YZ"), *product("cd", "WX")]
    plan = assign(list("abcd"), list("WXYZ"), 2, conflicts=conflicts)
    assert plan.panels == 2
    assert "2 panels" in plan.warnings[0]


def two_tracks(shared):
    items = [f"{track}{n}" for track in "ab" for n in range(30 if track == "a" else 24)]
    judges = [f"{track}{n}" for track in "AB" for n in range(30 if track == "A" else 24)]
    conflicts = [(i, j) for i, j in product(items, judges) if i[0] != j[0].lower()]
    return assign(items, judges, 2, conflicts=[c for c in conflicts if c[1] not in shared])


def test_each_track_is_linked_and_one_shared_judge_links_the_tracks():
    assert panels(two_tracks([]).table) == 2
    plan = two_tracks(["A7"])
    assert panels(plan.table) == 1
    assert {item[0] for item in plan.table.query("judge == 'A7'")["item"]} == {"a", "b"}
    assert plan.table.drop_duplicates()["item"].value_counts().tolist() == [2] * 54


def test_a_judge_with_many_conflicts_does_not_make_the_others_form_cliques():
    items = [f"i{n}" for n in range(200)]
    plan = assign(items, 40, 4, conflicts=[(item, "J01") for item in items[3:]])
    assert plan.loads["J01"] == 3
    assert plan.table.groupby("item")["judge"].agg(frozenset).nunique() > 190


def test_the_order_of_the_lists_does_not_matter():
    items, judges = list("abcdefg"), list("VWXYZ")
    assert assign(items, judges, 3).table.equals(assign(items[::-1], judges[::-1], 3).table)


@pytest.mark.parametrize(
    ("arguments", "conflicts", "message"),
    [
        ((5, 3, 4), [], "as many judges"),
        ((5, 3, 1), [], "at least 7 reviews"),
        ((0, 3, 2), [], "at least one"),
        ((["a", "a"], 3, 2), [], "repeats a"),
        ((2, ["Ann", "Bo"], 2), [("P1", "Anne")], "Did you mean 'Ann'"),
        ((2, ["Ann", "Bo"], 2), [("P1", "Ann")], "fewer than 2 judges for P1"),
    ],
)
def test_impossible_plans_are_refused(arguments, conflicts, message):
    with pytest.raises(InputError, match=message):
        assign(*arguments, conflicts=conflicts)


def pairs(table):
    return set(zip(table["item"], table["judge"], strict=True))


def check_fair(plan, items, judges):
    rows = plan.table.merge(items, on="item").merge(judges, on="judge", suffixes=("", "_judge"))
    assert len(rows) == len(pairs(rows)) == 4 * len(items)
    assert set(rows["item"].value_counts()) == {4}
    assert all(row.category in row.expertise.split("; ") for row in rows.itertuples())
    assert (rows["school"] != rows["school_judge"]).all()
    assert (rows.groupby("judge")["item"].transform("size") <= rows["capacity"]).all()
    assert plan.panels == panels(plan.table) == 1


def test_a_fair_keeps_to_fields_schools_and_limits_and_is_linked(fair):
    plan = assign(*fair, 4)
    check_fair(plan, *fair)
    assert not plan.warnings


@pytest.mark.parametrize("gone", [0, 13, 20])
def test_a_dropout_moves_only_that_judges_reviews(fair, gone):
    items, judges = fair
    judges = judges.assign(capacity=judges["capacity"] + 5)
    before = assign(items, judges, 4).table
    plan = assign(items, judges.drop(gone), 4, keep=before)
    check_fair(plan, items, judges.drop(gone))
    assert pairs(before) - pairs(plan.table) == pairs(before[before["judge"] == f"Judge {gone:02}"])
    same = assign(items, judges, 4, keep=before, unavailable=f"Judge {gone:02}")
    assert same.table.equals(plan.table)


def test_a_late_entry_moves_nothing(fair):
    items, judges = fair
    before = assign(items.iloc[1:], judges, 4).table
    plan = assign(items, judges, 4, keep=before)
    check_fair(plan, items, judges)
    assert plan.changes[["item", "change"]].to_numpy().tolist() == [["P000", "added"]] * 4


def test_finished_reviews_stay_when_their_judge_leaves_but_not_when_they_are_conflicts(fair):
    items, judges = fair
    before = assign(items, judges, 4).table
    own = before.index[before["judge"] == "Judge 13"]
    before.loc[own[:5], "score"] = 7
    conflict = tuple(before.loc[own[0], ["item", "judge"]])
    plan = assign(items, judges.drop(13), 4, keep=before, conflicts=[conflict])
    assert pairs(plan.table.query("judge == 'Judge 13'")) == pairs(before.loc[own[1:5]])
    assert set(plan.table["item"].value_counts()) == {4}


def test_fewer_reviews_trim_a_kept_plan_evenly():
    before = assign(30, 10, 4).table
    plan = assign(30, 10, 3, keep=before)
    assert pairs(plan.table) < pairs(before)
    assert set(plan.loads) == {9}


def test_forced_pairs_are_made_even_outside_a_field(fair):
    force = [("P000", "Judge 15"), ("P001", "Judge 15")]
    plan = assign(*fair, 4, force=force, apart="none")
    assert set(force) <= pairs(plan.table)
    assert set(plan.table["item"].value_counts()) == {4}
    with pytest.raises(InputError, match="forced pairs are conflicts: P000 with Judge 15"):
        assign(*fair, 4, force=force, conflicts=force[:1], apart="none")
    with pytest.raises(InputError, match="forced pairs pass a judge's capacity"):
        assign(10, 5, 2, force=[(f"P0{n}", "J1") for n in range(1, 7)], capacity=5)


def test_a_short_category_is_named_with_its_judges(fair):
    items, judges = fair
    physicists = judges["expertise"].str.contains("Physics")
    judges.loc[physicists, "capacity"] = 10
    with pytest.raises(InputError) as refusal:
        assign(items, judges, 4, apart="none")
    message = str(refusal.value)
    assert "10 reviews short in Physics: 80 are needed for 20 items" in message
    assert f"can give 70. At their capacity: {', '.join(judges['judge'][physicists])}." in message


def test_a_category_with_no_expert_is_named(fair):
    items, judges = fair
    items.loc[7, "category"] = "Maths"
    with pytest.raises(InputError, match="fewer than 4 judges for P007 in Maths"):
        assign(items, judges, 4)


def test_the_one_judge_of_two_fields_links_them_though_one_field_needs_her_more():
    items = pd.DataFrame({"item": range(30), "category": ["a"] * 22 + ["b"] * 8})
    judges = pd.DataFrame({"judge": list("ABCDEFG"), "expertise": [*"aaabbb", "a, b"]})
    plan = assign(items, judges, 2)
    assert panels(plan.table) == 1
    assert plan.loads.max() <= 12
    apart = assign(items, judges.drop(6), 2)
    assert "2 panels that share no judge" in apart.warnings[0]
    assert "[a], [b]" in apart.warnings[0]


@pytest.mark.parametrize(
    ("budget", "sizes"), [(300, [200, 34, 33, 33]), (200, [200]), (650, [300, 117, 117, 116])]
)
def test_a_budget_is_proposed_as_stages(budget, sizes):
    plan = assign(100, 20, budget=budget)
    assert plan.stages["reviews"].tolist() == sizes
    assert len(plan.table) == sizes[0]


def test_a_budget_too_small_for_the_first_stage_is_refused():
    with pytest.raises(InputError, match="budget=200"):
        assign(100, 20, budget=150)
