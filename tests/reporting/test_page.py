import pandas as pd
import pytest

import sdrank
from sdrank.reporting import contents
from sdrank.reporting.page import chance, number, percent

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
    assert {"decision", "ranking", "movers", "judges", "panels", "groups", "method"} <= set(ids)
    assert not {"script", "link", "img", "iframe"} & {tag for tag, _ in page.tags}
    assert "http:" not in page.html
    for _, attrs in page.tags:
        for name in {"href", "xlink:href", "popovertarget"} & attrs.keys():
            assert attrs[name].removeprefix("#") in ids
    for row in result.table.itertuples():
        assert f"{row.score:.2f} {row.low:.2f} to {row.high:.2f}" in page.text.replace("−", "-")
        assert result.explain(row.item).summary in page.text
    assert all(warning in page.text for warning in result.warnings)
    assert "Do judges favour their own group? Yes." in page.text
    assert f"own group {result.favouritism.estimate:.2f} points higher than" in page.text
    assert "sdrank.solve(ratings, model='favouritism', top=5)" in page.text
    assert page_of(result, title="Spring round").html == page.html


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (SURE, {"top": 2}, "The top 2 is clear. Clearly in 2 1 A"),
        (SURE, {"top": 1, "lower_is_better": True}, "The winner is clear. Clearly in 1 1 D"),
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
            "C , E , F have the same score, and there are 2 places for the 3 of them.",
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
    assert not {"nan", "None", "inf"} & set(page.text.split())


def test_categories_are_decided_apart(page_of, sheet):
    def categories(names):
        parts = [sheet({name + item: row for item, row in SURE.items()}) for name in names]
        scores = pd.concat(parts).assign(kind=lambda frame: frame["item"].str[0])
        return page_of(sdrank.solve(sdrank.read_ratings(scores, category="kind"), top=2)).text

    assert "q The top 2 is clear. Clearly in 2 1 qA" in categories("pq")
    many = categories("pqrs")
    assert "The top 2 is clear in 4 of the 4 categories." in many
    assert "s 4 sA , sB" in many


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
    assert "The top 2 depends on how the panels are compared" in text
    assert "In, but close 1 2 B1" in text
    assert "Out, but close 1 3 A2" in text


def test_names_stay_text(page_of, odd_result, odd_names):
    page = page_of(odd_result, title=odd_names[0] + "\x1b")
    assert not {"script", "img"} & {tag for tag, _ in page.tags}
    assert all(name in page.text for name in odd_names)
    assert "\x1b" not in page.html
    assert r">$\frac{a$</text>" in page.html


def test_a_huge_ranking_keeps_its_head_and_its_cut_line(page_of, monkeypatch):
    monkeypatch.setattr(contents, "MOST_ITEMS", 30)
    monkeypatch.setattr(contents, "MOST_JUDGES", 10)
    ratings, _ = sdrank.simulate("competition", items=300, judges=30, load=30)
    result = sdrank.solve(ratings, "quadratic", top=100)
    page = page_of(result, solves=2)
    ranking = page.html[page.html.index('id="ranking"') : page.html.index('id="movers"')]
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
