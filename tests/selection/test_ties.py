from collections import Counter

import pandas as pd
import pytest

import sdrank

# All have the mean 6. A has the best median, B wins most often head to head, and C is most novel.
MARKS = {"A": [8, 8, 8, 3, 3], "B": [9, 9, 4, 4, 4], "C": [7, 7, 7, 2, 7]}


def tied(**options):
    rows = [
        (item, f"j{judge}", score + (item == "C"), score - (item == "C"))
        for item, scores in MARKS.items()
        for judge, score in enumerate(scores)
    ]
    frame = pd.DataFrame(rows, columns=["item", "judge", "Novelty", "Method"])
    return sdrank.solve(
        sdrank.read_ratings(frame, score=["Novelty", "Method"]), "quadratic", **options
    )


@pytest.mark.parametrize(
    ("tie_break", "winner", "words"),
    [
        ("median", "A", "on the median"),
        ("head-to-head", "B", "head to head"),
        ("Novelty", "C", "on Novelty"),
        (["Method", "median"], "A", "on the median"),
    ],
)
def test_tie_breaks_apply_in_their_order(tie_break, winner, words):
    for seed in range(4):
        decision = sdrank.select(tied(), top=1, tie_break=tie_break, seed=seed)
        assert decision.selected == [winner]
        assert decision.table["reason"][0] == f"Chosen on its rank. It won a tie {words}."
        assert decision.table["chance"].tolist() == [1, 0, 0]
        assert not decision.notices


def test_tie_breaks_are_mirrored_where_low_is_best():
    assert sdrank.select(tied(lower_is_better=True), top=1, tie_break="median").selected == ["B"]


def test_a_draw_settles_what_is_left_and_says_so(ranked):
    result = ranked([9, 5, 5, 5, 5, 1])
    decision = sdrank.select(result, top=2)
    assert decision.table["chance"].tolist() == [1, 0.25, 0.25, 0.25, 0.25, 0]
    assert decision.table["basis"].tolist() == ["rank", *["tie-break"] * 4, "rank"]
    assert [notice.code for notice in decision.notices] == ["tie-drawn"]
    wins = Counter(sdrank.select(result, top=2, seed=seed).selected[1] for seed in range(80))
    assert sorted(wins) == ["i1", "i2", "i3", "i4"]
    assert min(wins.values()) > 10


def test_most_merit_follows_the_tie_breaks_in_a_large_field(ranked):
    result = ranked([at % 7 for at in range(3000)])
    by_rank, by_merit = (sdrank.select(result, top=500, prefer=way) for way in ("rank", "merit"))
    assert by_merit.selected == by_rank.selected


@pytest.mark.parametrize("rules", [{"prefer": "merit"}, {"overall": 1}])
def test_every_draw_puts_its_seed_in_the_digest(rules, ranked):
    result = ranked([8, 8], category="AB" if "overall" in rules else None)
    one, other = (sdrank.select(result, top=1, seed=seed, **rules) for seed in (1, 2))
    assert one.digest != other.digest
    assert "tie-drawn" in [notice.code for notice in one.notices]
