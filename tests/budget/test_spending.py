from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sdrank
from sdrank.budget.rankers import NuclearRanker
from sdrank.budget.registry import RANKERS, STRATEGIES
from sdrank.data.errors import InputError, LimitError

ASKING = [name for name in STRATEGIES if name != "none"]
SIZES = {"items": 18, "judges": 6, "noise": 3.0}
FULL = sdrank.simulate("synthetic1", **SIZES).ratings
START = sdrank.simulate("synthetic1", panels=2, **SIZES).ratings
SCORES = FULL.to_frame().set_index(["item", "judge"])["score"].to_dict()


def answer(item, judge):
    return SCORES[item, judge]


def pairs(frame):
    return list(zip(frame["item"], frame["judge"], strict=True))


def unshrunk(strategy):
    """The authors' penalty shrinks even the known scores."""
    return "nuclear" if strategy == "bflp-authors" else None


def spend(ratings=START, ask=answer, budget=8, **options):
    return sdrank.rank_with_budget(ratings, ask, budget=budget, top=4, **options)


@pytest.mark.parametrize("strategy", ASKING)
def test_the_budget_is_spent_on_new_pairs_and_recorded(strategy):
    calls = []
    run = spend(ask=lambda *pair: calls.append(pair) or SCORES[pair], strategy=strategy)
    assert pairs(run.queries) == calls
    assert len(set(calls) - set(pairs(START.to_frame()))) == len(calls) == 8
    assert run.queries["score"].tolist() == [SCORES[pair] for pair in calls]
    assert run.table["score"].is_monotonic_decreasing
    assert run.table["rank"].tolist() == list(range(1, 19))
    assert run.table["asked"].sum() == 8
    assert spend(strategy=strategy).table.equals(run.table)


@pytest.mark.parametrize("strategy", ASKING)
def test_a_budget_above_the_open_cells_finds_the_true_means(strategy):
    run = spend(budget=10**9, strategy=strategy, ranker=unshrunk(strategy))
    assert len(run.queries) <= len(FULL) - len(START)
    assert run.table.sort_values("item")["score"].tolist() == pytest.approx(FULL.means)


@pytest.mark.parametrize("strategy", ASKING)
@pytest.mark.parametrize("decline", [None, np.nan])
def test_conflicts_are_never_asked_and_declines_only_once(strategy, decline):
    conflicts = frozenset({(item, "J1") for item in START.items[9:]} | {("gone", "J1")})

    def ask(item, judge):
        return decline if judge == "J6" else answer(item, judge)

    run = spend(replace(START, conflicts=conflicts), ask, budget=99, strategy=strategy)
    assert len(set(pairs(run.queries)) - conflicts) == len(run.queries) == 54 - 9
    assert run.queries["score"].isna().sum() == 9
    assert len(run.ratings) == len(START) + 36


@pytest.mark.parametrize("strategy", ASKING)
def test_names_without_scores_can_be_asked(strategy):
    start = START.select((START.item > 0) & (START.judge > 0))
    unspent = spend(start, budget=0, strategy=strategy)
    assert unspent.queries.columns.tolist() == ["item", "judge", "score"]
    assert unspent.table["item"].iloc[-1] == START.items[0]
    assert unspent.table["rank"].isna().sum() == 1
    assert len(spend(start, budget=999, strategy=strategy).ratings) == len(FULL)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("score", [0.0, -2.0])
@pytest.mark.parametrize("cells", [["aX"], ["aX", "bY"], ["aX", "bX"], ["aX", "aY", "bZ", "cZ"]])
def test_tiny_flat_tables(strategy, score, cells):
    frame = pd.DataFrame([(*cell, score) for cell in cells], columns=["item", "judge", "score"])
    run = spend(frame, lambda item, judge: score, strategy=strategy, ranker=unshrunk(strategy))
    assert run.table["score"].tolist() == pytest.approx([score] * frame["item"].nunique())
    assert (run.table["rank"] == 1).all()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_lower_is_better_is_a_mirror(strategy):
    high = spend(strategy=strategy)
    negated = replace(START, score=-START.score)
    low = spend(negated, lambda *pair: -SCORES[pair], strategy=strategy, lower_is_better=True)
    assert low.queries.equals(high.queries.assign(score=-high.queries["score"]))
    assert low.table["item"].equals(high.table["item"])
    assert low.table["score"].tolist() == pytest.approx((-high.table["score"]).tolist())


@pytest.mark.parametrize("model", ["calibrated", "huber", "exponential", sdrank.Model()])
@pytest.mark.parametrize("lower_is_better", [False, True])
def test_an_sd_ranker_gives_what_solve_gives(model, lower_is_better):
    options = {"scale": (0, 400), "step": 0.5, "lower_is_better": lower_is_better}
    run = spend(strategy="oplp", ranker=model, **options)
    columns = ["item", "score", "rank"]
    solved = sdrank.solve(run.ratings, model, **options)
    pd.testing.assert_frame_equal(run.table[columns], solved.table[columns])


@pytest.mark.parametrize("ranker", [*RANKERS, NuclearRanker(0.05, centred=True, relative=True)])
def test_the_ranker_changes_no_request_and_ties_equal_items(ranker):
    run = spend(strategy="random", ranker=ranker)
    assert run.queries.equals(spend(strategy="random").queries)
    frame = run.ratings.to_frame()
    twin = frame[frame["item"] == "P01"].assign(item="twin")
    ranks = spend(pd.concat([frame, twin]), budget=0, ranker=ranker).table.set_index("item")["rank"]
    assert ranks["twin"] == ranks["P01"]


def test_a_ranker_s_series_is_read_by_name():
    def best_review(ratings):
        return ratings.to_frame().groupby("item")["score"].max().sort_values()

    table = spend(budget=0, ranker=best_review).table
    assert table["item"].tolist() == best_review(START).index[::-1].tolist()


def test_a_user_s_strategy_and_its_own_ranker():
    def first_cells(desk, rng):
        while desk.remaining:
            desk.ask(*np.argwhere(desk.open)[0])

    first_cells.ranker = lambda ratings: ratings.reviews
    run = spend(budget=3, strategy=first_cells)
    assert pairs(run.queries) == [("P01", "J4"), ("P01", "J5"), ("P01", "J6")]
    assert run.table["score"].tolist() == [6] + [3] * 17


@pytest.mark.parametrize(
    ("cells", "message"),
    [([(0, 0)], "is rated"), ([(0, 5), (0, 5)], "already"), ([(0, 3), (0, 4), (0, 5)], "budget")],
)
def test_a_strategy_that_breaks_the_rules_is_stopped_before_it_asks(cells, message):
    calls = []
    with pytest.raises(InputError, match=message):
        spend(
            ask=lambda *pair: calls.append(pair),
            budget=2,
            strategy=lambda desk, rng: [desk.ask(*cell) for cell in cells],
        )
    assert len(calls) == len(cells) - 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": -1}, "budget"),
        ({"budget": 2.5}, "budget"),
        ({"strategy": "olpp"}, "oplp"),
        ({"ranker": "nucular"}, "nuclear"),
        ({"ranker": "exponential"}, "scale"),
        ({"scale": (0, 1)}, "scale"),
        ({"ranker": NuclearRanker}, "is a class"),
        ({"ask": 3}, "function"),
        ({"ask": lambda *pair: "good"}, "returned 'good'"),
        ({"ask": lambda *pair: np.inf}, "finite"),
        ({"budget": 0, "ranker": lambda ratings: [1.0]}, "18 numbers"),
    ],
)
def test_bad_input_is_refused_before_any_review_is_wasted(options, message):
    with pytest.raises(InputError, match=message):
        spend(**{"ask": lambda *pair: pytest.fail("asked")} | options)


def test_a_table_too_large_to_complete_is_refused_before_asking():
    names = np.arange(1500).astype(str)
    frame = pd.DataFrame({"item": names, "judge": names, "score": 1.0})
    with pytest.raises(LimitError, match="completed"):
        spend(frame, lambda *pair: pytest.fail("asked"), strategy="oplp")


@pytest.mark.parametrize(
    "laid_out",
    [
        lambda long: long,
        lambda long: long.set_axis(["Paper", "Reviewer", "Score"], axis=1),
        lambda long: long.pivot(index="item", columns="judge", values="score"),
    ],
)
def test_ask_and_the_tables_get_a_dataframes_own_ids(laid_out):
    full = np.random.default_rng(0).normal(size=(12, 4))
    rows = [(i, j, full[i, j]) for i, j in np.ndindex(full.shape) if i // 6 == j // 2]
    frame = laid_out(pd.DataFrame(rows, columns=["item", "judge", "score"]))
    run = spend(frame, lambda item, judge: full[item, judge])
    assert (full[run.queries["item"], run.queries["judge"]] == run.queries["score"]).all()
    as_text = spend(sdrank.read_ratings(frame), lambda item, judge: full[int(item), int(judge)])
    assert run.table["item"].tolist() == [int(item) for item in as_text.table["item"]]


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_an_answer_outside_the_scale_is_refused(lower_is_better):
    options = {"scale": (-50, 500), "lower_is_better": lower_is_better}
    assert (spend(ask=lambda *_: 500, **options).queries["score"] == 500).all()
    with pytest.raises(InputError, match=r"returned 501\. Return a number from -50 to 500"):
        spend(ask=lambda *_: 501, **options)


def test_a_rankers_series_is_matched_by_integer_ids_too():
    frame = pd.DataFrame({"item": range(1, 13), "judge": "Kim", "score": range(12)})
    means = frame.groupby("item")["score"].mean()
    assert spend(frame, ranker=lambda _: means).table["item"].tolist() == [*range(12, 0, -1)]
    with pytest.raises(InputError, match="Series by item"):
        spend(frame, ranker=lambda _: means.reset_index(drop=True))
