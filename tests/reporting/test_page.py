import re
from dataclasses import replace

import pandas as pd
import pytest

import sdrank
from sdrank.reporting import contents
from sdrank.reporting.rendering import chance, number, percent

SURE = {"A": (9, 9, 10), "B": (8, 7, 8), "C": (4, 4, 4), "D": (1, 2, 1)}
GROUPS = ({"north": 0.5, "south": 0.5},)


def test_it_is_whole_and_self_contained(page_of):
    ratings, _ = sdrank.simulate(
        "competition", items=30, judges=8, load=12,
        item_groups=GROUPS, judge_groups=GROUPS, outgroup=-2,
    )  # fmt: skip
    result = sdrank.solve(ratings, "favouritism", top=5)
    page = page_of(result, title="Spring round")
    ids = [attrs["id"] for _, attrs in page.tags if "id" in attrs]
    assert len(ids) == len(set(ids))
    assert {"decision", "ranking", "movers", "judges", "groups", "method"} <= set(ids)
    assert not {"script", "link", "img", "iframe"} & {tag for tag, _ in page.tags}
    assert "http:" not in page.html
    for _, attrs in page.tags:
        for name in {"href", "popovertarget"} & attrs.keys():
            assert attrs[name].removeprefix("#") in ids
    for row in result.table.itertuples():
        assert f"{row.score:.2f} {row.low:.2f} to {row.high:.2f}" in page.text.replace("−", "-")
        assert result.explain(row.item).summary in page.text
    assert all(warning in page.text for warning in result.warnings)
    assert f"they score it {result.favouritism.estimate:.2f} points better than" in page.text
    assert "sdrank.solve(ratings, model='favouritism', top=5)" in page.text
    assert page_of(result, title="Spring round").html == page.html


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (SURE, {"top": 2}, "The top 2 is clear. Clearly in (2) 1 A"),
        (SURE, {"top": 1, "lower_is_better": True}, "The winner is clear. Clearly in (1) 1 D"),
        (SURE, {"top": 9}, "There is a place for every item"),
        (SURE, {}, "A ranks first of 4"),
        (SURE | {"E": (9, 9, 10)}, {}, "2 of the 5 items tie for first place."),
        (
            SURE | {"E": (4, 5, 3.1)},
            {"top": 3},
            "2 of the 3 places are clear. 2 items are too close to call for the last.",
        ),
        (
            SURE | {"E": (4, 4, 4), "F": (4, 4, 4)},
            {"top": 4},
            "3 items have the same score, and there are 2 places for them.",
        ),
        (SURE | {"U": (None,) * 3}, {"top": 2}, "Not ranked, for lack of any review: U"),
        ({"A": (5, None, None)}, {"top": 1}, "1 item · 1 judge · 1 review"),
        (dict.fromkeys("AB", (5, 5, 5)), {"top": 1}, "There is a tie at the cut line."),
        (SURE, {"model": "absolute"}, "This model takes no average"),
        (SURE, {"model": sdrank.Model(sdrank.Huber(2))}, 'kind = "huber"'),
        (SURE, {"model": sdrank.Model(sdrank.Custom(abs))}, "written in Python"),
    ],
)
def test_what_the_page_says(page_of, sheet, rows, options, words):
    page = page_of(sdrank.solve(sheet(rows), **options))
    assert words in page.text
    assert not re.search(r"\b(nan|None|inf)\b", page.html.partition("</style>")[2])


def test_categories_are_decided_apart(page_of, sheet):
    def categories(names):
        parts = [sheet({name + item: row for item, row in SURE.items()}) for name in names]
        scores = pd.concat(parts).assign(kind=lambda frame: frame["item"].str[0])
        return page_of(sdrank.solve(sdrank.read_ratings(scores, category="kind"), top=2)).text

    assert "q The top 2 is clear. Clearly in (2) 1 qA" in categories("pq")
    many = categories("pqrs")
    assert "The top 2 is clear in 4 of the 4 categories." in many
    assert "s 1 sA >99% 2 sB" in many


def test_rankings_alone(page_of):
    orders = pd.DataFrame({"item": list("ABCACB"), "judge": list("xxxyyy"), "rank": [1, 2, 3] * 2})
    text = page_of(sdrank.solve(orders, top=1)).text
    assert "Judges put it ahead in 4 of 4 comparisons." in text
    assert "plain mean" not in text.lower()


def test_an_item_that_depends_on_the_panels_is_never_clear(page_of, sheet):
    rooms = [
        sheet(
            {f"{room}{n}": (level + n - 2, level + n, level + n + 2) for n in range(3)},
            [room + j for j in "xyz"],
        )
        for room, level in (("A", 1), ("B", 2.2))
    ]
    text = page_of(sdrank.solve(pd.concat(rooms), top=2, panels="as-scored")).text
    assert "Who is in depends on how the panels are compared" in text
    assert "In, but close (1) 2 B1" in text
    assert "Out, but close (1) 3 A2" in text


def test_names_stay_text(page_of, odd_result, odd_names):
    page = page_of(odd_result, title=odd_names[0] + "\x1b")
    assert not {"script", "img"} & {tag for tag, _ in page.tags}
    assert all(name in page.text for name in odd_names)
    assert "\x1b" not in page.html


def test_a_huge_ranking_keeps_its_head_and_its_cut_line(page_of, monkeypatch):
    monkeypatch.setattr(contents, "MOST_ITEMS", 30)
    monkeypatch.setattr(contents, "MOST_JUDGES", 10)
    ratings, _ = sdrank.simulate("competition", items=300, judges=30, load=30)
    result = sdrank.solve(ratings, "quadratic", top=100)
    page = page_of(result, solves=2)
    ranking = set(page.table("ranking")["name"])
    listed = [place for place, item in enumerate(result.table["item"], 1) if item in ranking]
    assert listed == [*range(1, 11), *range(91, 111)]
    assert "lists 30 of the 300 items" in page.text
    assert "10 of the 30 judges who stand out most" in page.text
    assert "For the other 28 judges the answer is an estimate" in page.text


def test_a_long_card_still_adds_up():
    ratings, _ = sdrank.simulate("competition", items=4, judges=40, load=3)
    why = sdrank.solve(ratings).explain("P1")
    _, listed, rest = contents.make_card(why, 6)
    assert (len(listed), rest.judge) == (5, f"{len(why.lines) - 5} others")
    average = sum(review.adjusted * review.weight for review in [*listed, rest])
    assert average == pytest.approx(why.score, abs=0.0051)


def test_it_never_overwrites_the_scores(tmp_path, sheet):
    path = tmp_path / "scores.csv"
    sheet(SURE).to_csv(path, index=False)
    with pytest.raises(sdrank.InputError, match="overwrite the input"):
        sdrank.report(sdrank.solve(path), path)
    assert path.read_text().startswith("item,judge,score")
    with pytest.raises(sdrank.InputError, match="takes a result"):
        sdrank.report(path, tmp_path / "report.html")


def test_numbers_never_overstate():
    assert [percent(share) for share in (0, 0.005, 0.5, 0.996, 1)] == [
        "0%", "<1%", "50%", ">99%", "100%",
    ]  # fmt: skip
    assert (chance(0), chance(1)) == ("<1%", ">99%")
    assert (number(-0.001, 2, "+"), number(-1234.5, 1)) == ("0.00", "−1,234.5")


def test_every_winner_is_on_the_first_screen_and_few_of_the_rest(page_of):
    ratings, _ = sdrank.simulate("competition", items=90, judges=20, load=14, noise=2)
    result = sdrank.solve(ratings, top=30)
    page = page_of(result, solves=0)
    named = [page.words(button) for button in page.part("decision").iter("button")]
    assert set(result.table["item"][:30]) <= set(named)
    assert len(named) < 40


def test_notes_on_reading_are_not_put_before_the_committee(page_of, sheet):
    note = sdrank.Notice("The column 'Room' was not used.", code="unused-columns")
    page = page_of(sdrank.solve(replace(sdrank.read_ratings(sheet(SURE)), notices=(note,)), top=2))
    assert "Before you decide" not in page.text
    assert note.text in page.words("method")


@pytest.mark.parametrize("sign", [1, -1])
def test_harshness_and_favouritism_read_the_same_when_low_is_best(sign, page_of):
    ratings, _ = sdrank.simulate(
        "competition", items=30, judges=8, load=12,
        item_groups=GROUPS, judge_groups=({"north": 0.75, "south": 0.25},), outgroup=-2,
    )  # fmt: skip
    ratings = replace(ratings, score=sign * (ratings.score - 6 * (ratings.judge == 3)))
    brief = page_of(sdrank.solve(ratings, "favouritism", lower_is_better=sign < 0)).words("brief")
    assert f"{ratings.judges[3]} scored most harshly" in brief
    assert "Judges favour their own group" in brief
    assert "lifted the items of north most" in brief


def test_a_group_that_takes_every_place_is_named(page_of, sheet):
    scores = sheet({f"P{n}": (n, n + 1, n) for n in range(10, 30)})
    scores["item_group"] = (scores["score"] > 20.5).groupby(scores["item"]).transform("all")
    scores["item_group"] = scores["item_group"].map({True: "old", False: "new"})
    brief = page_of(sdrank.solve(scores, top=8)).words("brief")
    assert "new has 0 of the places, which is fewer than chance would give it" in brief


def test_a_decision_with_its_rules_and_its_exceptions(page_of, sheet):
    roster = pd.DataFrame({"item": list("ABCD"), "school": list("xxyy"), "cost": [5, 5, 5, 5]})
    rules = {"top": 2, "funds": 12, "at_most": {"school": 1}}
    decision = sdrank.select(sdrank.solve(sheet(SURE)), items=roster, **rules)
    page = page_of(decision)
    assert page.words("decision").startswith(f"{decision.summary} Selected (2) 1 A 9.33 3 C 4.00")
    assert "A total cost of at most 12. At most 1 item for each school." in page.text
    exceptions, reasons = page.table("exceptions"), decision.table["reason"]
    assert exceptions[["Item", "Selected"]].to_numpy().tolist() == [["B", "no"], ["C", "yes"]]
    assert exceptions["Why"].tolist() == [
        reasons[1],
        "It was next in line when a place passed down.",
    ]
    assert page.table("ranking")["Item"].tolist() == ["A selected", "B", "C selected", "D"]
    assert all(reason in page.words("items") for reason in reasons)


def test_a_knockout_is_listed_and_audited_by_round(page_of, sheet):
    heats, final = sheet(SURE), sheet({"A": (3, 3, 2), "B": (3, 4, 3)})
    scores = pd.concat([heats.assign(round="1"), final.assign(round="2")])
    scores["item_group"] = scores["item"].isin(["A", "B"]).map({True: "x", False: "y"})
    page = page_of(sdrank.solve(sdrank.read_ratings(scores, rounds="knockout"), top=2))
    assert re.search("reached: 2 1 B .* 2 A .* reached: 1 Cut line 3 C", page.words("ranking"))
    assert page.table("audit")["Places by plain mean"].tolist() == ["2", "0"]


def test_anonymous_reviews_get_no_harshest_judge_and_no_panels(page_of, sheet):
    ratings = sdrank.read_ratings(sheet(SURE).drop(columns="judge"), anonymous=True)
    page = page_of(sdrank.solve(ratings))
    assert "Each judge gave one review" in page.words("brief")
    assert page.part("panels") is None


def test_a_lottery_shows_each_chance(page_of, sheet):
    scores = sheet(SURE | {"E": (4, 5, 3.1), "F": (3, 5, 4)})
    decision = sdrank.select(sdrank.solve(scores), top=3, lottery="line")
    drawn = decision.table.query("0 < chance < 1")
    shown = page_of(decision).table("exceptions").set_index("Item")["Chance in the draw"]
    assert len(drawn) > 1
    assert shown[drawn["item"]].tolist() == list(map(percent, drawn["chance"]))


def test_prizes_by_category_and_overall(page_of, sheet):
    parts = [sheet({name + item: row for item, row in SURE.items()}) for name in "pq"]
    scores = pd.concat(parts).assign(kind=lambda frame: frame["item"].str[0])
    scores.loc[scores["item"] == "qA", "score"] += 1
    result = sdrank.solve(sdrank.read_ratings(scores, category="kind"), withdraw="pD")
    page = page_of(sdrank.select(result, top=1, overall=1))
    assert re.search(r"Overall prizes \(1\) 1 qA \S+ p \(1\) 1 pA \S+ q \(1\) 2 qB", page.text)
    assert "Not ranked, because withdrawn: pD." in page.text
