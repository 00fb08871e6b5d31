import itertools

import numpy as np
import pytest
from scipy.optimize import linprog

import sdrank
from sdrank.selection.lottery import draw
from sdrank.selection.maximin import maximin_chances


def possible_tops(low, high, places):
    for top in itertools.combinations(range(len(low)), places):
        inside = np.isin(range(len(low)), top)
        if low[~inside].max() <= high[inside].min():
            yield inside


@pytest.mark.parametrize("seed", range(60))
def test_maximin_matches_a_programme_over_all_top_sets(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(3, 12))
    places = int(rng.integers(1, size))
    middle, width = rng.uniform(0, 10, size), rng.uniform(0, 4, size)
    low, high = np.round([middle - width, middle + width], 0 if seed % 2 else 3)
    tops = np.array(list(possible_tops(low, high, places)), float)
    best = linprog(
        [0] * size + [-1],
        A_ub=np.c_[-tops, np.ones(len(tops))],
        b_ub=np.zeros(len(tops)),
        A_eq=[[1] * size + [0]],
        b_eq=[places],
        bounds=[(0, 1)] * size + [(0, None)],
    )
    chances = maximin_chances(low, high, places)
    assert chances.sum() == pytest.approx(places)
    assert (tops @ chances).min() == pytest.approx(-best.fun)
    for one, other in itertools.permutations(range(size), 2):
        if low[one] > high[other]:
            assert chances[one] == 1 or chances[other] == 0
        if low[one] >= low[other] and high[one] >= high[other]:
            assert chances[one] >= chances[other] - 1e-9


def test_each_item_is_drawn_at_its_chance():
    chances = np.array([1, 0.9, 0.5, 0.35, 0.2, 0.05, 0])
    names = np.array(list("ABCDEFG"), object)
    draws = np.array([draw(chances, names, seed) for seed in range(4000)])
    assert (draws.sum(axis=1) == 3).all()
    assert draws.mean(axis=0) == pytest.approx(chances, abs=0.025)


@pytest.mark.parametrize("lottery", ["line", "maximin"])
def test_a_draw_follows_its_seed_and_not_the_rows(lottery):
    frame = sdrank.read_ratings("competition").to_frame()
    results = [sdrank.solve(rows, top=10) for rows in (frame, frame.sample(frac=1, random_state=1))]
    one, shuffled = (sdrank.select(result, lottery=lottery, seed=7) for result in results)
    other = sdrank.select(results[0], lottery=lottery, seed=8)
    assert one.table.equals(shuffled.table)
    assert len(one.selected) == len(other.selected) == 10
    assert set(one.selected) != set(other.selected)
    assert one.table["chance"].sum() == pytest.approx(10)
    assert np.array_equal(one.outcome.chance, other.outcome.chance)


def test_the_line_lottery_is_among_those_that_may_be_on_either_side():
    result = sdrank.solve("competition", top=10)
    table = result.table.merge(sdrank.select(result, lottery="line").table[["item", "chance"]])
    close = table["p_top"].between(0.25, 0.75)
    assert table["chance"][close].nunique() == 1
    assert (table["chance"][~close] == (table["p_top"][~close] > 0.75)).all()


@pytest.mark.parametrize("lottery", ["line", "maximin"])
def test_a_lottery_honours_overrides_and_the_direction(lottery):
    frame = sdrank.read_ratings("competition").to_frame()
    result = sdrank.solve(frame)
    first, last = result.table["item"].iloc[[0, -1]]
    rules = {"top": 6, "lottery": lottery, "exclude": {first: "late"}, "include": {last: "host"}}
    decision = sdrank.select(result, **rules)
    assert len(decision.selected) == 6
    assert last in decision.selected
    assert first not in decision.selected
    mirrored = sdrank.solve(frame.assign(score=11 - frame["score"]), lower_is_better=True)
    chances = sdrank.select(mirrored, **rules).outcome.chance
    # The two differ by the sampling error in p_top, which may move an item into the lottery.
    assert np.minimum(chances, decision.outcome.chance).sum() > 4.5
