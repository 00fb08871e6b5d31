import itertools

import numpy as np
import pandas as pd
import pytest

import sdrank


def roster(**columns):
    frame = pd.DataFrame(columns)
    return frame.assign(item=[f"i{at}" for at in range(len(frame))])


def random_case(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(4, 10))
    items = roster(
        cost=rng.integers(1, 9, size) * 1000.25,
        school=rng.choice(list("xyz"), size),
        region=["north", *rng.choice(["north", "south", "south"], size - 1)],
    )
    rules = {
        "top": int(rng.integers(1, 5)),
        "funds": float(rng.integers(5, 25) * 1000.25),
        "at_most": {"school": int(rng.integers(1, 3))},
        "at_least": {("region", "north"): int(rng.integers(1, 3))},
        "include": {f"i{rng.integers(size)}": "last year's winner"},
        "fill": "all",
    }
    rules = {name: rule for name, rule in rules.items() if rng.random() < 0.6}
    if "funds" not in rules:
        rules.setdefault("top", 3)
    return rng.permutation(size) + 1, items, rules


def allowed_sets(items, rules):
    """Every set that meets the rules, as they are stated in the manual."""
    for flags in itertools.product([True, False], repeat=len(items)):
        chosen = [row for row, flag in zip(items.itertuples(), flags, strict=True) if flag]
        schools = [row.school for row in chosen]
        exact = "top" in rules and ("funds" not in rules or "fill" in rules)
        if (
            len(chosen) <= rules.get("top", 99)
            and (not exact or len(chosen) == rules["top"])
            and sum(row.cost for row in chosen) <= rules.get("funds", np.inf)
            and max(map(schools.count, "xyz")) <= rules.get("at_most", {}).get("school", 99)
            and sum(row.region == "north" for row in chosen)
            >= sum(rules.get("at_least", {}).values())
            and set(rules.get("include", ())) <= {row.item for row in chosen}
        ):
            yield np.array(flags)


@pytest.mark.parametrize("seed", range(80))
def test_selections_match_brute_force(seed, ranked):
    scores, items, rules = random_case(seed)
    result, allowed = ranked(scores), list(allowed_sets(items, rules))
    if not allowed:
        with pytest.raises(sdrank.InputError) as caught:
            sdrank.select(result, items=items, **rules)
        assert caught.value.notice.code == "rules-conflict"
        return
    best = max(allowed, key=lambda flags: tuple(flags[np.argsort(-scores)]))
    decision = sdrank.select(result, items=items.sample(frac=1, random_state=seed), **rules)
    assert set(decision.selected) == set(items["item"][best])
    assert decision.table["reason"].str.len().all()
    assert (decision.table["chance"] == decision.table["selected"]).all()

    chosen = sdrank.select(result, items=items, prefer="merit", **rules).selected
    flags = items["item"].isin(chosen).to_numpy()
    assert any((flags == one).all() for one in allowed)
    assert scores[flags].sum() == max(scores[one].sum() for one in allowed)


def test_each_row_says_why(ranked):
    items = roster(
        cost=[10, 10, 90, 10, 10, 10, 10, 10],
        school=list("xxyzuvwt"),
        region=["s", "s", "s", "s", "s", "s", "n", "n"],
    )
    decision = sdrank.select(
        ranked(range(8, 0, -1), withdraw="i3"),
        items=items,
        top=2,
        funds=50,
        at_most="school=1",
        at_least="region:n=1",
        exclude="i4=late",
    )
    assert decision.selected == ["i0", "i6"]
    assert dict(zip(decision.table["item"], decision.table["reason"], strict=True)) == {
        "i0": "Chosen on its rank.",
        "i1": "Passed over: the cap of 1 with school x is reached.",
        "i2": "Passed over: it costs more than the funds that were left.",
        "i3": "Withdrawn.",
        "i4": "Left out by the committee: late",
        "i5": "Passed over to leave room for at least 1 with region n.",
        "i6": "Chosen towards a minimum: at least 1 with region n.",
        "i7": "Below the line: the 2 places went to others.",
    }


def test_only_the_rules_that_conflict_are_named(ranked):
    items = roster(school=list("xxyy"), region=list("nsns"))
    rules = {"top": 3, "at_most": {"school": 1}, "at_least": {("region", "n"): 1}}
    with pytest.raises(sdrank.InputError, match=r"met: 3 places; at most 1 for each school\."):
        sdrank.select(ranked([4, 3, 2, 1]), items=items, **rules)
    decision = sdrank.select(ranked([4, 3, 2, 1]), items=items, fill="some", **rules)
    assert decision.selected == ["i0", "i2"]
    assert [notice.code for notice in decision.notices] == ["places-empty"]


def test_an_overall_winner_frees_its_category_prize(ranked):
    result = ranked([9, 8, 3, 7, 6, 1], category="AAABBC")
    table = sdrank.select(result, top=1, overall=1).table.query("selected")
    assert dict(zip(table["item"], table["prize"], strict=True)) == {
        "i0": "overall",
        "i1": "A",
        "i3": "B",
        "i5": "C",
    }


def test_a_small_category_must_still_have_its_winners(ranked):
    result = ranked([9, 8, 7, 6], category="AABB")
    items = roster(school=list("xyxx"))
    with pytest.raises(sdrank.InputError, match="2 places in B; at most 1 for each school"):
        sdrank.select(result, items=items, top=2, overall=1, at_most="school=1")


def test_a_percentage_is_of_each_category(ranked):
    result = ranked(range(14), category="A" * 10 + "B" * 4)
    assert sdrank.select(result, top="25%").selected == ["i9", "i8", "i7", "i13"]


def test_a_school_typed_in_two_ways_has_one_cap(ranked):
    items = roster(school=["North High", "north  high", "South"])
    assert sdrank.select(ranked([3, 2, 1]), items=items, top=2, at_most="School=1").selected == [
        "i0",
        "i2",
    ]


def test_too_few_reviews_bar_an_item_unless_the_committee_chooses_it():
    frame = pd.DataFrame({"item": list("ABBCC"), "judge": list("aabab"), "score": [9, 7, 7, 5, 5]})
    result = sdrank.solve(frame, "quadratic")
    assert sdrank.select(result, top=1, min_reviews=2).selected == ["B"]
    assert sdrank.select(result, top=1, min_reviews=2, include={"A": "seen live"}).selected == ["A"]


def test_low_scores_win_where_low_is_best(ranked):
    result = ranked([1, 2, 3, 9], lower_is_better=True, scale=(1, 9))
    items = roster(cost=[2, 1, 1, 1])
    assert sdrank.select(result, items=items, funds=2).selected == ["i0"]
    assert sdrank.select(result, items=items, funds=2, prefer="merit").selected == ["i1", "i2"]


@pytest.mark.parametrize(
    ("costs", "spent"),
    [
        (["0.1", "0.2"], 0.3),
        (["$1,200.50", "$30"], 1230.5),
        (["1.200,50 €", "30 €"], 1230.5),
        (["12,000", "1 000"], 13000),
        (["CHF 12'000", "1"], 12001),
        (["1,20,000", "1"], 120001),
    ],
)
def test_funds_are_spent_to_the_last_penny(costs, spent, ranked):
    result, items = ranked([2, 1]), roster(cost=costs)
    assert sdrank.select(result, items=items, funds=spent).spent == spent
    assert sdrank.select(result, items=items, funds=spent - 0.01).selected == ["i0"]


@pytest.mark.parametrize(
    ("rules", "code"),
    [
        ({}, "needs-top"),
        ({"top": 0}, "bad-value"),
        ({"top": "120%"}, "bad-value"),
        ({"funds": 5}, "column-missing"),
        ({"funds": 5, "items": roster(cost=["1", ""])}, "bad-cost"),
        ({"funds": 5, "items": roster(cost=["1", "-2"])}, "bad-cost"),
        ({"funds": 5, "items": roster(cost=["12.500", "300"])}, "bad-cost"),
        ({"funds": 5, "items": roster(cost=["$1", "€3"])}, "bad-cost"),
        ({"funds": 5, "items": roster(cost=[1])}, "roster-incomplete"),
        ({"funds": 5, "items": roster(cost=[1, 2]).assign(item="i0")}, "roster-repeats"),
        ({"top": 1, "items": roster(region=["n", "s"]), "at_least": "region:e=1"}, "unknown-name"),
        ({"top": 1, "include": {"i1": ""}}, "override-without-reason"),
        ({"top": 1, "include": "i1=a", "exclude": "i1=b"}, "rules-conflict"),
        ({"top": 1, "include": ["i0=a", "i1=b"]}, "rules-conflict"),
        ({"top": 1, "tie_break": "luck"}, "unknown-name"),
        ({"top": 1, "lottery": "line", "at_most": "school=1"}, "lottery-with-rule"),
        ({"funds": 0, "lottery": "maximin"}, "lottery-with-rule"),
    ],
)
def test_bad_rules_are_refused(rules, code, ranked):
    with pytest.raises(sdrank.InputError) as caught:
        sdrank.select(ranked([2, 1]), **rules)
    assert caught.value.notice.code == code


@pytest.mark.parametrize("model", ["calibrated", "huber"])
def test_a_withdrawal_changes_no_other_score(model):
    before = sdrank.solve("competition", model, top=5).table.set_index("item")
    result = sdrank.solve("competition", model, top=5, withdraw=before.index[0])
    after = result.table.set_index("item").loc[before.index]
    assert after["score"].equals(before["score"])
    assert pd.isna(after["rank"].iloc[0])
    assert (after["rank"].iloc[1:] == before["rank"].iloc[1:] - 1).all()
    assert after["p_top"].sum() == pytest.approx(5, abs=0.02)
    assert sdrank.select(result).selected == before.index[1:6].tolist()


def test_a_judge_who_compared_an_item_has_reviewed_it():
    frame = pd.DataFrame({"judge": list("aab"), "better": list("CAA"), "worse": list("ABB")})
    assert sdrank.select(frame, top=1, min_reviews=1).selected == ["C"]
    assert sdrank.select(frame, top=1, min_reviews=2).selected == ["A"]


def test_more_rounds_do_not_win_a_category_the_overall_prize():
    rows = [("A", 6, 1, "x"), ("B", 5, 1, "x"), ("A", 6, 2, "x"), ("C", 10, 1, "y")]
    frame = pd.DataFrame(rows, columns=["item", "score", "round", "event"]).assign(judge="J")
    ratings = sdrank.read_ratings(frame, rounds="knockout", category="event")
    assert sdrank.select(ratings, overall=1).selected == ["C"]
