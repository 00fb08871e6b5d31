from collections import Counter
from itertools import combinations, product

import networkx as nx
import numpy as np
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
