import pandas as pd
import pytest

from sdrank import InputError, assign


def judges_of(plan, item):
    return set(plan.table.loc[plan.table["item"] == item, "judge"])


@pytest.mark.parametrize("names", [["Ann", "Bo", "Cy", "Di"], ["1", "2", "3", "4"]])
@pytest.mark.parametrize("heading", ["Name", "Student", "item", "judge"])
def test_nobody_on_a_class_list_reviews_themselves(tmp_path, names, heading):
    pd.DataFrame({heading: names}).to_csv(path := tmp_path / "class.csv", index=False)
    plan = assign(path, path, 3)
    assert len(plan.table) == 12
    assert (plan.table["item"] != plan.table["judge"]).all()


def test_self_reviews_can_be_kept_and_row_numbers_are_not_people():
    assert len(assign(["Ann", "Bo"], ["ann ", "Bo"], 2, self_reviews="keep").table) == 4
    with pytest.raises(InputError, match=r"for Ann\. No judge reviews their own entry"):
        assign(["Ann", "Cy"], ["ann ", "Bo"], 2)
    assert len(assign(range(1, 9), range(1, 4), 3).table) == 24


def test_authors_and_a_named_column_keep_judges_away():
    items = pd.DataFrame(
        {"item": list("abc"), "Authors": ["Lee, Ann; Bo", "Cy, Bo", ""], "team": ["", "", "x; y"]}
    )
    judges = pd.DataFrame({"judge": ["Lee, Ann", "Bo", "Cy", "Di"], "Team": ["X", "y", "", "z"]})
    plan = assign(items, judges, 2, apart="team")
    assert [judges_of(plan, item) for item in "abc"] == [
        {"Cy", "Di"},
        {"Lee, Ann", "Di"},
        {"Cy", "Di"},
    ]
    with pytest.raises(InputError, match="Did you mean 'team'"):
        assign(items, judges, 2, apart="teams")


def test_unused_columns_and_unmatched_expertise_are_named(fair):
    items, judges = fair
    judges.loc[0, "expertise"] += "; Biolgy"
    plan = assign(items.assign(room="A"), judges.assign(hours=3, email="x"), 4)
    assert [notice.code for notice in plan.notices] == ["unknown-expertise", *["unused-column"] * 2]
    for warning, named in zip(
        plan.warnings, ["'Biolgy'", "items: room.", "judges: hours, email."], strict=True
    ):
        assert named in warning
    lone = assign(items[["item"]], judges, 4)
    assert "judges: expertise, school." in lone.warnings[0]


def test_a_blank_means_no_restriction():
    items = pd.DataFrame({"item": list("pqrs"), "category": ["x", "x", "y", None]})
    judges = pd.DataFrame(
        {"judge": list("ABC"), "expertise": ["X", None, "y"], "capacity": [None, None, 1]}
    )
    plan = assign(items, judges, 2)
    assert [judges_of(plan, item) for item in "pqrs"] == [
        set("AB"),
        set("AB"),
        set("BC"),
        set("AB"),
    ]


@pytest.mark.parametrize("capacity", ["ten", "-1", "2.5"])
def test_a_bad_capacity_is_refused_by_name(capacity):
    judges = pd.DataFrame({"judge": ["Ann", "Bo"], "capacity": ["9", capacity]})
    with pytest.raises(InputError, match=f"capacity of Bo is '{capacity}'"):
        assign(3, judges, 2)


def test_bids_may_be_words_and_may_declare_a_conflict(tmp_path):
    path = tmp_path / "bids.csv"
    path.write_text(
        'Paper,Reviewer,Bid\nP1,J1,Yes\nP1,J2,no\nP2,J1,conflict\nP2,J2,no\nP9,J1,"0,5"\n'
    )
    plan = assign(2, 3, 2, affinity=path, capacity=2)
    assert [judges_of(plan, item) for item in ("P1", "P2")] == [{"J1", "J3"}, {"J2", "J3"}]
    assert "P9" in plan.warnings[0]


@pytest.mark.parametrize(
    ("rows", "message"),
    [("P1,J1,high\n", "'high'"), ("P1,J1,1\nP1,J1,2\n", "two values for P1 and J1")],
)
def test_bad_affinities_are_refused(tmp_path, rows, message):
    (path := tmp_path / "bids.csv").write_text("item,judge,affinity\n" + rows)
    with pytest.raises(InputError, match=message):
        assign(4, 3, 2, affinity=path)
