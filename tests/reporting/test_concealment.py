import pytest

from sdrank.reporting.concealment import Concealer

JUDGES = [
    "Dr. Åsa Öberg",
    "O'Carroll, Will",
    "王小明",
    "7",
    "Judge 12",
    "kate.liu@example.org",
    "Member One",
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I agree with Öberg's view", "I agree with X's view"),
        ("as oberg said", "as X said"),
        ("ÅSA ÖBERG", "X"),
        ("O\u0308berg", "X"),
        ("see asa_oberg2024.docx", "see X2024.docx"),
        ("ÅsaÖberg", "X"),
        ("Will thinks that it will work", "X thinks that it will work"),
        ("Ask Carroll or Kate Liu", "Ask X or X"),
        ("我同意王小明的意见，小明说得对", "我同意X的意见，X说得对"),
        ("Reviewer 7 counted 7 samples", "X counted 7 samples"),
        ("A judge, like judge 12, needs 12 more", "A judge, like X, needs 12 more"),
        ("One member, Member One", "One member, X"),
        ("An iceberg, for example, Dr. Who", "An iceberg, for example, Dr. Who"),
    ],
)
def test_judges(text, expected):
    names = Concealer()
    names.add_judges(JUDGES, "X")
    assert names.conceal(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Weaker than P7 and p07, but not P70", "Weaker than X and X, but not P70"),
        ("Like the solar oven, it is solar", "Like the X, it is solar"),
        ("Solar power suits Nakamura", "Solar power suits X"),
        ("Entry 12, or #12, has 12 pages", "X, or X, has 12 pages"),
        ("A plan that beats project A and B", "A plan that beats X and X"),
        ("On p. 7 it has p < .07", "On p. 7 it has p < .07"),
        ("Water needs water", "X needs water"),
    ],
)
def test_items(text, expected):
    names = Concealer()
    names.add_items(["P07", "Solar Oven", "Mei Nakamura", "12", "A", "B", "Water"], "X", ["solar"])
    assert names.conceal(text) == expected


def test_a_name_to_keep_wins_over_a_shorter_one_inside_it():
    names = Concealer()
    names.add_items(["Solar oven", "Solar oven II"], "X")
    kept = {("solar", "oven", "ii")}
    assert names.conceal("Solar oven II beats Solar oven", kept) == "Solar oven II beats X"
