"""Plans against linear programmes that are written out in full and solved by SciPy."""

from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from sdrank import InputError, assign


class Case(NamedTuple):
    allowed: np.ndarray
    capacity: np.ndarray
    affinity: np.ndarray
    reviews: int
    options: dict

    def plan(self, **changes):
        return assign(**self.options | changes)

    def matrix(self, plan):
        item, judge = (plan.table[kind].str[1:].astype(int) for kind in ("item", "judge"))
        made = np.zeros(self.allowed.shape, dtype=int)
        np.add.at(made, (item, judge), 1)
        return made

    def check(self, plan):
        made = self.matrix(plan)
        assert (made <= self.allowed).all()
        assert (made.sum(axis=1) == self.reviews).all()
        assert (made.sum(axis=0) <= self.capacity).all()
        return made

    def best(self, values, load_costs=None):
        """The greatest total, less the cost of each judge's first, second, ... item; or None."""
        items, judges = self.allowed.shape
        item, judge = np.nonzero(self.allowed)
        reviews, loads = np.eye(items)[:, item], np.eye(judges)[:, judge]
        costs, most = -values[item, judge], self.capacity
        if load_costs is not None:
            seat, holder = np.nonzero(np.arange(items)[:, None] < self.capacity)
            reviews = np.hstack([reviews, np.zeros((items, len(seat)))])
            loads = np.hstack([loads, -np.eye(judges)[:, holder]])
            costs, most = np.append(costs, load_costs[seat]), np.zeros(judges)
        solved = linprog(costs, loads, most, reviews, np.full(items, self.reviews), bounds=(0, 1))
        return -solved.fun if solved.success else None


def pairs(mask, **columns):
    item, judge = np.nonzero(mask)
    names = {"item": [f"i{n}" for n in item], "judge": [f"j{n}" for n in judge]}
    return pd.DataFrame(names | {name: values[mask] for name, values in columns.items()})


def draw(seed, items=24, judges=9):
    rng = np.random.default_rng(seed)
    reviews, category = int(rng.integers(2, 4)), rng.integers(3, size=items)
    knows = rng.random((3, judges)) < 0.55
    knows[rng.integers(3, size=judges), np.arange(judges)] = True
    conflict = rng.random((items, judges)) < 0.08
    capacity = rng.integers(
        max(items * reviews // judges - 2, 0), 2 * items * reviews // judges, judges
    )
    listed = rng.random((items, judges)) < rng.choice([0.15, 0.6, 1])
    values = [rng.random(listed.shape), rng.integers(-2, 4, listed.shape) * 1.0][seed % 2]
    options = {
        "items": pd.DataFrame({"item": [f"i{n}" for n in range(items)], "category": category}),
        "judges": pd.DataFrame(
            {
                "judge": [f"j{n}" for n in range(judges)],
                "capacity": capacity,
                "expertise": [",".join(map(str, np.flatnonzero(one))) for one in knows.T],
            }
        ),
        "reviews": reviews,
        "conflicts": pairs(conflict),
    }
    return Case(knows[category] & ~conflict, capacity, values * listed, reviews, options)


def feasible(seed):
    cases = (draw(seed + 1000 * attempt) for attempt in range(50))
    return next(case for case in cases if case.best(case.affinity) is not None)


def given(case):
    return pairs(case.affinity != 0, affinity=case.affinity)


@pytest.mark.parametrize("seed", range(16))
def test_a_plan_exists_just_when_the_lp_has_one_and_its_loads_are_the_most_even(seed):
    case = draw(seed)
    squares = case.best(np.zeros_like(case.affinity), 2 * np.arange(24) + 1.0)
    if squares is None:
        with pytest.raises(InputError) as refusal:
            case.plan()
        assert refusal.value.notice.code in ("too-few-judges", "too-little-capacity")
    else:
        assert (case.check(case.plan()).sum(axis=0) ** 2).sum() == round(-squares)


@pytest.mark.parametrize("seed", range(8))
def test_affinity_is_within_the_tolerance_of_the_lp_and_the_costs_add_up(seed):
    case = feasible(seed)
    best, plan = case.best(case.affinity), case.plan(affinity=given(case))
    served = (case.check(plan) * case.affinity).sum(axis=1)
    report = plan.affinity
    assert served.sum() >= best - 0.01 * abs(best) - 1e-9
    assert (report.total, report.floor) == pytest.approx((served.sum(), served.min()))
    costs = report.cost_of_even_loads + report.cost_of_overlap + report.cost_of_floor
    assert (report.optimum, report.total + costs) == pytest.approx((best, best), rel=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_with_few_affinities_among_many_judges_no_tolerance_gives_the_optimum(seed):
    """The pool holds only a sample of the pairs, so the rest must be priced in."""
    case = draw(seed, items=30, judges=36)
    roster = case.options["judges"].assign(capacity=4)
    case = case._replace(capacity=np.full(36, 4), options=case.options | {"judges": roster})
    rng = np.random.default_rng(seed)
    sparse = rng.normal(size=case.affinity.shape) * (rng.random(case.affinity.shape) < 0.3)
    case = case._replace(affinity=sparse - (np.arange(36) < 12) * 3.0)
    plan = case.plan(affinity=given(case), tolerance=0)
    case.check(plan)
    assert plan.affinity.optimum == pytest.approx(case.best(case.affinity), rel=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_a_repair_keeps_as_many_pairs_as_any_plan_could(seed):
    case = feasible(seed)
    before, rng = case.plan(), np.random.default_rng(seed)
    made = case.matrix(before)
    capacity = np.maximum(case.capacity - rng.integers(4, size=9) * (rng.random(9) < 0.4), 0)
    new = (made > 0) & (rng.random(made.shape) < 0.1)
    options = case.options | {
        "judges": case.options["judges"].assign(capacity=capacity),
        "conflicts": pd.concat([case.options["conflicts"], pairs(new)]),
        "keep": before.table,
    }
    case = case._replace(allowed=case.allowed & ~new, capacity=capacity, options=options)
    if (most := case.best(made * 1.0)) is None:
        with pytest.raises(InputError):
            case.plan()
    else:
        plan = case.plan(affinity=given(case) if seed % 2 else None)
        assert (case.check(plan) * made).sum() == round(most)
        assert (plan.changes["change"] == "removed").sum() == made.sum() - round(most)


def test_even_loads_are_bought_when_they_are_cheap_and_not_when_they_are_dear():
    def loads(edge):
        values = np.ones((30, 6)) + edge * (np.arange(6) < 3)
        affinity = pairs(values > 0, affinity=values)
        names = (sorted(set(affinity[kind])) for kind in ("item", "judge"))
        return assign(*names, 2, affinity=affinity, capacity=20).loads

    assert set(loads(0.001)) == {10}
    assert loads(1.0).tolist() == [20, 20, 20, 0, 0, 0]


def test_judges_who_state_no_capacity_get_even_loads_whatever_it_costs():
    values = np.ones((30, 6)) + (np.arange(6) < 3)
    affinity = pairs(values > 0, affinity=values)
    names = (sorted(set(affinity[kind])) for kind in ("item", "judge"))
    assert set(assign(*names, 2, affinity=affinity).loads) == {10}


def test_the_worst_served_item_is_not_starved_for_a_small_gain():
    """The total is greatest if i0 takes both experts, and i1 then has nobody who knows it."""
    values = np.full((40, 40), 1.0)
    values[:2], values[:, :2] = 0, 0
    values[0], values[1, :2] = 0.5, 0.45
    values[0, :2], values[2, 0], values[3, 1] = 1, 3, 3
    affinity = pairs(values > 0, affinity=values)
    items, judges = (sorted(set(affinity[kind])) for kind in ("item", "judge"))
    judges = pd.DataFrame({"judge": judges})
    judges["capacity"] = np.where(judges["judge"].isin(["j0", "j1"]), 2, 4)
    plain, fair = (assign(items, judges, 2, affinity=affinity, tolerance=t) for t in (0, 0.01))
    assert (plain.affinity.floor, fair.affinity.floor) == pytest.approx((0, 0.9))
    assert fair.affinity.cost_of_floor == pytest.approx(0.1)


def tracks(away):
    """Four tracks of 40 items and 10 judges, with affinity 1 at home and `away` elsewhere."""
    values = np.where(np.arange(160)[:, None] // 40 == np.arange(40) // 10, 1.0, away)
    affinity = pairs(values > 0, affinity=values)
    names = [sorted(set(affinity[kind])) for kind in ("item", "judge")]
    return lambda **options: assign(*names, 3, affinity=affinity, **options)


def mean_resistance(plan):
    graph = nx.from_pandas_edgelist(plan.table, "item", "judge")
    return nx.effective_graph_resistance(graph) / len(graph) ** 2


def test_tracks_are_linked_whatever_it_costs_and_the_cost_is_stated():
    plan = tracks(0.5)(tolerance=0)
    assert nx.is_connected(nx.from_pandas_edgelist(plan.table, "item", "judge"))
    assert plan.affinity.cost_of_overlap == pytest.approx(480 - plan.affinity.total)
    assert 0 < plan.affinity.cost_of_overlap <= 3
    assert f"overlap {plan.affinity.cost_of_overlap:.3g}" in plan.summary


def test_the_tolerance_buys_overlap_near_that_of_a_random_plan():
    barely, well = (tracks(0.9)(tolerance=tolerance) for tolerance in (0, 0.01))
    random = mean_resistance(assign(160, 40, 3))
    assert mean_resistance(barely) > 1.4 * random
    assert mean_resistance(well) < 1.2 * random
    assert well.affinity.total >= 0.99 * 480
