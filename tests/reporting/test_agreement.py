"""Every count and sentence is worked out again from the page's own tables, as a reader would."""

import re

import numpy as np
import pandas as pd
import pytest

import sdrank

LOW = {"lower_is_better": True}
REAL = {
    "aibs_grants": {"top": 30, **LOW},
    "aibs_panel": {"top": 6, **LOW},
    "conference_reviews": {"top": 12},
    "nih_grants": {"top": 200, **LOW},
    "snsf_mint": {"top": 100},
    "skating_2018_men_short": {"top": 6, "model": "favouritism"},
    "eurovision_2019_jurors": {"top": 3, "model": "quadratic", **LOW},
    "wordsim353_set1": {"top": 40, "model": "absolute", "step": 0.5},
}


def value(text):
    """A printed figure. A chance that is printed as <1% or >99% counts as 1 or 99."""
    return float(re.sub("[=,%<>]", "", text).replace("−", "-").replace("–", "nan") or "nan")


def stated(pattern, text, default=None):
    """The figures in a sentence. The default is for when the page has no such sentence."""
    found = re.search(pattern.replace("#", r"([−+]?[\d,]+(?:\.\d+)?)"), text)
    assert found or default is not None, f"{pattern!r} is not in {text!r}"
    return [value(one) for one in found.groups()] if found else default


def share_of_place(ranks, top):
    return ((top + 1 - ranks) / ranks.map(ranks.value_counts())).clip(0, 1)


def ranking_of(page, top):
    table = page.table("ranking").set_index("name")
    rows = pd.DataFrame({"rank": table["Rank"], "by_mean": table["Rank by mean"]}).map(value)
    return table.join(rows).assign(
        score=table["Score"].map(value),
        chance=table[f"Chance of top {top}"].map(value),
        won=share_of_place(rows["rank"], top),
        won_by_mean=share_of_place(rows["by_mean"], top),
        close=table["kind"].str.contains("close"),
    )


def check_verdicts(page, rows, top):
    text, inside, outside = page.words("decision"), rows["won"] == 1, rows["won"] == 0
    bands = {
        "Clearly in": inside & ~rows["close"],
        "In, but close": inside & rows["close"],
        "Tied": ~inside & ~outside,
        "Out, but close": outside & rows["close"],
        "Clearly out": outside & ~rows["close"],
    }
    for name, members in bands.items():
        assert stated(rf"{name} \(#\)", text, [0]) == [members.sum()]
    assert (rows["chance"][bands["Clearly in"]] >= 90).all()
    assert (rows["chance"][bands["Clearly out"]] <= 10).all()
    assert stated(r"# items? (?:is|are) (?:too )?close", text, [0]) == [rows["close"].sum()]
    if "of the" in text.partition(".")[0]:
        assert stated("# of the # places", text) == [bands["Clearly in"].sum(), top]
    tie = stated(r"# items have the same score, and there \w+ # place", text, [0, 0])
    assert tie == [bands["Tied"].sum(), top - inside.sum()]
    assert set(rows.index[inside]) <= set(map(page.words, page.part("decision").iter("button")))
    assert stated(r"^# items? \w+ too close", page.words("discussion")[11:], [0]) == [
        rows["close"].sum()
    ]


def check_moves(page, rows):
    brief, text = page.words("brief"), page.words("movers")
    differ = rows["rank"] != rows["by_mean"]
    assert stated("Here # of the # items", text, [0, len(rows)]) == [differ.sum(), len(rows)]
    first = rows[["rank", "by_mean"]]
    last = first.apply(lambda ranks: ranks + ranks.map(ranks.value_counts()) - 1)
    within = (differ & (first.max(axis=1) <= last.min(axis=1))).sum()
    assert stated("For # of them the difference", text, [differ.sum() * ("For each" in text)]) == [
        within
    ]
    change = rows["won"] - rows["won_by_mean"]
    assert stated(r"# items? comes? in:", brief, [0]) == [(change == 1).sum()]
    assert stated(r"# items? drops? out:", brief, [0]) == [(change == -1).sum()]
    assert ("to the same items" in brief) == (differ.any() and not change.any())
    tied = rows[rows["won_by_mean"] % 1 > 0]
    if len(tied) and change.any():
        counts = len(tied), tied["won_by_mean"].sum(), *((tied["won"] == n).sum() for n in (1, 0))
        sentence = r"leaves # items tied for # places?; here # of those \w+ in and # out"
        assert stated(sentence, brief) == pytest.approx(counts)
    side = {0: "out", 1: "in"}
    for move in page.table("movers").to_dict("records") if within < differ.sum() else ():
        row = rows.loc[move["name"]]
        assert move["Here"] == f"{row['Rank']} {side.get(row['won'], 'tied')}"
        by_mean = f"{row['Rank by mean']} {side.get(row['won_by_mean'], 'tied')}"
        assert move["By the plain mean"] == by_mean


def check_judges(page):
    brief, judges = page.words("brief"), page.table("severity").set_index("name")
    severity = judges["Severity"].map(value)
    for words, amounts in ("most harshly,", severity), ("most generously, by", -severity):
        named = re.search(rf"(\S+)(?: and \d+ more)? scored {words}", brief)[1]
        assert stated(f"{words} #", brief) == [amounts[named]] == [amounts.max()]
    light = judges.index[judges["Weight"].map(value) < 0.5] if "Weight" in judges else []
    assert stated(r"# judges? counts? for less", page.words("judges"), [0])[0] >= len(light)
    assert all(name in page.words("discounted") for name in light)
    (decisive,) = stated("For (?:about )?# of the [\\d,]+ judges, leaving", brief, [0])
    listed = page.table("decisive") if decisive else []
    assert stated("10 of the # judges", page.words("judges"), [len(listed)]) == [decisive]
    if decisive:
        assert f"Without {listed['name'][0]}," in brief
        assert listed["Comes in"][0].strip("–") in brief


def check_groups(page, rows):
    groups, brief = page.table("audit").set_index("name"), page.words("brief")
    by_group = rows.groupby(rows["Group"].replace("", "(no group)"))
    for heading, counted in {
        "Items": by_group.size(),
        "Places": by_group["won"].sum(),
        "Places by plain mean": by_group["won_by_mean"].sum(),
        "Average score": by_group["score"].mean(),
    }.items():
        assert groups[heading].map(value).to_dict() == pytest.approx(counted.to_dict(), abs=0.051)
    ends = groups["By chance"].str.split(" to ", expand=True).map(value)
    places = groups["Places"].map(value)
    beyond = (np.ceil(places) < ends[0]) | (np.floor(places) > ends[1])
    assert beyond.equals(groups["Group"].str.endswith("beyond chance").rename(None))
    assert ("No group’s share" in brief) == (not beyond.any())
    if page.part("advantage") is not None:
        advantage = page.table("advantage").set_index("name")["Advantage"].map(value)
        named = re.search(r"lifted the items of (\w+)", brief)[1]
        assert stated("most, by # points", brief) == [advantage[named]] == [advantage.max()]


def check_cards(page, rows):
    cards = list(page.root.iter("article"))
    assert len(cards) == len(rows)
    for card, row in zip(cards, rows.to_dict("records"), strict=True):
        text, (reviews, steps) = page.words(card), card.iter("table")
        names, changes, totals = zip(*(map(page.words, step) for step in steps), strict=True)
        changes, totals = list(map(value, changes)), list(map(value, totals))
        assert (totals[0], totals[-1]) == (value(row["Plain mean"]), row["score"])
        assert np.diff(totals).tolist() == pytest.approx(changes[1:])
        assert stated(r"It ranks (?:joint )?#", text) == [row["rank"]]
        assert ("ranks joint" in text) == row["Rank"].endswith("=")
        assert stated(r"it would be (?:joint )?#", text, [row["rank"]]) == [row["by_mean"]]
        if cited := re.search(r"\. ([^.]+) (?:left|\w+ed) its score (?:by ([\d.]+))?", text):
            assert abs(changes[names.index(cited[1])]) == float(cited[2] or 0)
        else:
            assert "mainly because" not in text
        lines = len(reviews) - 1
        (merged,) = stated("# others", page.words(reviews), [1])
        assert lines - 1 + merged == value(row["Reviews"])


def check(page, top):
    rows = ranking_of(page, top)
    items, reviews = stated(r"# items · [\d,]+ judges · # reviews", page.text)
    assert (items, reviews) == (len(rows), rows["Reviews"].map(value).sum())
    check_verdicts(page, rows, top)
    check_moves(page, rows)
    check_judges(page)
    check_cards(page, rows)
    if "Group" in rows:
        check_groups(page, rows)


@pytest.mark.parametrize("name", REAL)
def test_real_files(name, real_data, page_of):
    result = sdrank.solve(real_data / f"{name}.csv", **REAL[name])
    check(page_of(result, solves=3), REAL[name]["top"])


@pytest.mark.parametrize("rules", [{"funds": 400, "at_most": {"school": 5}}, {"lottery": "line"}])
def test_a_decision_on_a_real_file(rules, real_data, page_of):
    result = sdrank.solve(real_data / "aibs_grants.csv", **LOW)
    rng = np.random.default_rng(0)
    roster = result.table[["item"]].assign(cost=rng.integers(5, 40, 72), school=rng.choice(5, 72))
    page = page_of(sdrank.select(result, top=20, items=roster, **rules), solves=3)
    rows, text = ranking_of(page, 20), page.words("decision")
    selected = rows["Item"].str.endswith("selected")
    assert stated("Selected # of # items", text) == [selected.sum(), len(rows)]
    chips = next(page.part("decision").iter("ul")).iter("button")
    assert list(map(page.words, chips)) == rows.index[selected].tolist()
    exceptions = page.table("exceptions").set_index("name")["Selected"] == "yes"
    assert stated("For # items", text) == [len(exceptions)]
    assert exceptions.equals(selected[exceptions.index])
    assert set(rows.index[selected != rows["won"]]) <= set(exceptions.index)
    places = page.table("audit").set_index("name")["Places"].map(value)
    assert places.to_dict() == selected.groupby(rows["Group"]).sum().to_dict()
    check_moves(page, rows)
    check_cards(page, rows)


def test_categories_on_a_real_file(real_data, page_of):
    scores = pd.read_csv(real_data / "skating_2016_17.csv")
    scores = scores[scores["event"].isin(scores["event"].unique()[:8])]
    page = page_of(sdrank.solve(sdrank.read_ratings(scores, category="event"), top=3), solves=0)
    rows, text = page.table("ranking"), page.words("decision")
    close = rows["kind"].str.contains("close")
    clear = ~close.groupby(rows["category"]).any()
    assert stated("is clear in # of the # categories", text) == [clear.sum(), 8]
    assert stated("# items are too close", page.words("discussion")) == [close.sum()]
    named = set(map(page.words, page.part("decision").iter("button")))
    assert set(rows["name"][rows["Rank"].map(value) <= 3]) <= named


@pytest.mark.parametrize("seed", range(4))
def test_coarse_scores_with_many_ties(seed, page_of):
    groups = ({"north": 0.5, "south": 0.5},)
    ratings, _ = sdrank.simulate(
        "competition", items=30, judges=9, load=10, seed=seed,
        item_groups=groups, judge_groups=groups, outgroup=-2,
    )  # fmt: skip
    result = sdrank.solve(ratings, "favouritism", top=12, step=0.5, lower_is_better=seed % 2 == 1)
    check(page_of(result, solves=2), 12)
