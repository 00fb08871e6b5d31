from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sdrank
from sdrank.reporting.feedback import feedback

JUDGES = "Ada Okafor", "Bert Lindqvist", "Cleo Marsh"
ENTRIES = {
    "P1": ("Tide turbine", "Mei Nakamura", "Hillside", (9, 9, 10)),
    "P2": ("Soil probe", "Omar Haddad", "Hillside", (8, 7, 8)),
    "P3": ("Wind kite", "Ines Duarte", "Lakeview", (6, 6, 7)),
    "P4": ("Clay filter", "Tom Becker", "Lakeview", (4, 3, 5)),
    "P5": ("Bat detector", "Sara Marsh", "Lakeview", (1, 2, 1)),
}


@pytest.fixture
def ratings(sheet):
    read = sdrank.read_ratings(sheet({item: row[3] for item, row in ENTRIES.items()}, JUDGES))
    names = read.items[read.item]
    rival = [ENTRIES[read.items[(item + 1) % 5]] for item in read.item]
    comments = {
        "Comments": [
            f"{ENTRIES[item][0]} is neat, {ENTRIES[item][1].split()[0]}.\nUnlike the "
            f"{other[0].lower()} by {other[1].split()[1]} <b>. Yours, {judge.split()[1]} (a@b.org)"
            for item, other, judge in zip(names, rival, read.judges[read.judge], strict=True)
        ],
        "Comments for PC": "I suspect a parent built it",
    }
    return replace(
        read,
        source="okafor_final.csv",
        criteria=pd.DataFrame({"Method": read.score, "Clarity": read.score / 2}),
        maxima={"Method": 10},
        comments=pd.DataFrame(comments),
        item_columns=pd.DataFrame(
            [row[:3] for row in ENTRIES.values()], columns=["Title", "Student", "school"]
        ),
    )


@pytest.fixture
def pages(tmp_path, read_page):
    def write(source, **options):
        written = feedback(source, tmp_path / "out", **options).table
        return {item: read_page(Path(file)) for item, file in written.to_numpy()}

    return write


def test_a_page_has_its_own_marks_comments_and_standing(ratings, pages):
    text = pages(sdrank.solve(ratings, top=2), title="Spring fair")["P2"].text
    for words in (
        "Spring fair Feedback on P2 Soil probe",
        "Your entry ranked 2nd of 5. By the scores, it is within the top 2.",
        "Method 7.7 of 10 6.3 Clarity 3.8 3.2",
        "Review 3 7.00 Method: 7 · Clarity: 3.5",
        "Soil probe is neat, Omar. Unlike the [another entry] by [another entry] <b>.",
        "Yours, [a judge] ([an address])",
    ):
        assert words in text


def test_no_page_names_a_judge_a_rival_or_a_file(ratings, pages):
    decision = sdrank.select(
        sdrank.solve(ratings), top=2, exclude={"P1": "Copied from P4, says Lindqvist"}
    )
    for item, page in pages(decision, title="Okafor's panel").items():
        others = [f"{name} {row[0]} {row[1]}" for name, row in ENTRIES.items() if name != item]
        secret = " ".join([*JUDGES, *others, "parent", ".csv"]).lower().split()
        body = page.html.partition("</style>")[2].lower()
        assert [word for word in secret if word in body] == []


def test_a_rivals_school_and_team_mates_are_taken_out_and_ones_own_stay(ratings, pages):
    ratings.item_columns.loc[2, "Student"] = "Ines Duarte and Yusuf Kaya; Jo van Dam"
    said = pd.DataFrame({"Comments": ["Hillside beat Lakeview, as Kaya and Dam saw"] * 15})
    written = pages(sdrank.solve(replace(ratings, comments=said)))
    assert "Hillside beat X, as X and X saw" in written["P1"].text.replace("[another entry]", "X")
    assert "[another entry] beat Lakeview, as Kaya and Dam saw" in written["P3"].text


def test_a_rival_is_taken_out_in_any_case_and_an_answer_is_no_name(ratings, pages):
    named = replace(
        ratings,
        items=np.array(["Alice", "Bob", "Carol", "Dave", "Erin"], dtype=object),
        item_columns=pd.DataFrame({"Team entry": ["Yes", "No", "No", "No", "No"]}),
        comments=pd.DataFrame({"Comments": ["No slips, alice, unlike bob"] * 15}),
    )
    assert "No slips, alice, unlike [another entry]" in pages(sdrank.solve(named))["Alice"].text


def test_the_order_of_the_reviews_does_not_follow_the_judges(ratings, pages, tmp_path):
    alike = replace(ratings, score=ratings.item * 1.0, criteria=None)
    texts = np.array(["b", "c", "a"])
    first, second = (
        feedback(
            sdrank.solve(replace(alike, comments=pd.DataFrame({"Comments": order[alike.judge]}))),
            tmp_path / order[0],
        ).table["file"][0]
        for order in (texts, texts[::-1])
    )
    assert Path(first).read_text() == Path(second).read_text()


@pytest.mark.parametrize(
    ("heading", "sent"),
    [
        ("Feedback for the student", True),
        ("Strengths", True),
        ("Suggestions for improvement", True),
        ("Confidential comments", False),
        ("comments_to_chair", False),
        ("Comments for the head judge", False),
        ("Comments (not shared)", False),
        ("Notes", False),
    ],
)
def test_only_comments_for_entrants_are_sent_unasked(heading, sent, ratings, tmp_path):
    result = sdrank.solve(replace(ratings, comments=pd.DataFrame({heading: ["xyzzy"] * 15})))
    written = feedback(result, tmp_path / "a")
    assert ("xyzzy" in (tmp_path / "a/P1.html").read_text()) == sent
    assert [notice.code for notice in written.notices] == ["comments-withheld"] * (not sent)
    feedback(result, tmp_path / "b", comments=heading)
    assert "xyzzy" in (tmp_path / "b/P1.html").read_text()


def test_a_decision_is_given_with_its_kind_of_reason(ratings, pages):
    result = sdrank.solve(ratings, withdraw="P5")
    written = pages(sdrank.select(result, top=2, at_most={"school": 1}))
    assert "Your entry was selected. Your entry ranked 1st of 4." in written["P1"].text
    assert "not selected. A published limit on entries of its kind" in written["P2"].text
    assert "Your entry was selected. Your entry ranked 3rd" in written["P3"].text
    assert "Your entry was withdrawn" in written["P5"].text
    assert "Hillside" not in written["P2"].text


def test_the_rank_can_be_left_off(ratings, pages):
    text = pages(sdrank.solve(ratings), hide_rank=True)["P5"].text
    assert not {"5th", "ranked", "Typical"} & set(text.split())


def test_few_rivals_give_no_typical_mark(ratings, pages):
    apart = replace(ratings, category=np.array(list("aabbb"), dtype=object))
    text = pages(sdrank.solve(apart))["P1"].text
    assert "ranked 1st of 2 in a." in text
    assert "Typical" not in text


def test_any_name_gets_a_file_of_its_own_inside_the_folder(sheet, pages, tmp_path, odd_names):
    names = [*odd_names, "../up", "a/b", "a:b", "A?b", "CON", "???", "!!"]
    scores = sheet({name: (n, n, n + 1) for n, name in enumerate(names)})
    written = pages(sdrank.solve(sdrank.read_ratings(scores, exact_names=True)))
    files = list(tmp_path.rglob("*.html"))
    assert {file.parent for file in files} == {tmp_path / "out"}
    assert len({file.name.lower() for file in files} - {"con.html"}) == len(names)
    for name, page in written.items():
        assert f"Feedback on {name}" in page.text
        assert not {"script", "img"} & {tag for tag, _ in page.tags}


def test_it_replaces_nothing(ratings, tmp_path):
    (tmp_path / "P4.html").write_text("mine")
    with pytest.raises(sdrank.InputError, match=r"overwrite .*P4\.html"):
        feedback(sdrank.solve(ratings), tmp_path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("P4.html", "mine")]
