import sdrank
from sdrank.reporting.workbook import sheets

SCORES = {"A": (9, 9, 10), "B": (7, 4, 4), "C": (5, 5.2, None), "D": (1, 2, 1), "E": (1, 1, 0)}


def test_a_ranking_with_no_places_has_no_verdicts(sheet):
    result = sdrank.solve(sheet(SCORES))
    book = sheets(result)
    assert list(book) == ["Ranking", "About"]
    assert book["Ranking"] is result.table


def test_the_discussion_list_is_what_is_too_close_to_call(sheet):
    book = sheets(sdrank.solve(sheet(SCORES), top=2))
    verdicts = book["Verdicts"].set_index("item")["verdict"]
    assert verdicts[list("ADE")].tolist() == ["clearly in", "clearly out", "clearly out"]
    listed = book["Discussion"].set_index("item")
    assert sorted(listed.index) == ["B", "C"]
    assert listed.loc["B", ["lowest", "highest"]].tolist() == [4, 7]
    assert "judges disagree widely" in listed["note"]["B"]
    assert "fewer reviews than most" in listed["note"]["C"]


def test_a_decision_comes_first_and_shares_its_digest_with_the_page(sheet, page_of, tmp_path):
    sheet(SCORES).to_csv(tmp_path / "scores.csv", index=False)
    decision = sdrank.select(sdrank.solve(tmp_path / "scores.csv"), top=2, min_reviews=3)
    book, page = sheets(decision), page_of(decision)
    assert list(book) == ["Decision", "Ranking", "Verdicts", "Discussion", "About"]
    assert book["Verdicts"]["item"][book["Verdicts"]["selected"]].tolist() == ["A", "B"]
    about = book["About"]["value"].tolist()
    assert about[0] == decision.digest
    assert "An item needs at least 3 reviews." in about
    assert all(value in page.text for value in about)
    assert tmp_path.name not in page.html + str(about)
