import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

import sdrank
from sdrank.cli import main
from sdrank.reporting.anonymity import without_judges

NAMES = ["Åsa Öberg", "Brünhild", "O'Carroll", "Dmitrij", "Eszter", "藤原", "Gwendolyn"]


@pytest.fixture
def scores():
    """The last judge scores in reverse, which earns a warning by name."""
    ratings, _ = sdrank.simulate("competition", items=20, judges=7, load=16, noise=0.4)
    score = np.where(ratings.judge == 6, 11 - ratings.score, ratings.score)
    return replace(ratings, judges=np.array(NAMES, dtype=object), score=score).to_frame()


def shown(names, page):
    return [name for name in names if name.lower() in (page.html + page.text).lower()]


def test_the_same_page_without_the_names(page_of, scores):
    result = sdrank.solve(scores, top=5)
    named, hidden = page_of(result), page_of(result, hide_judges=True)
    assert shown(NAMES, named) == NAMES
    assert shown(NAMES, hidden) == []
    assert re.search(r"1 judge counts for less than half. Judge \d: ", hidden.text)
    ranking = re.compile('id="ranking".*?</section>', re.DOTALL)
    assert ranking.search(named.html)[0] == ranking.search(hidden.html)[0]


@pytest.mark.parametrize("title", ["åsa_öberg.csv", "ÅsaÖberg", "Åsa-Öberg's panel", "Öberg"])
def test_a_name_is_hidden_however_its_words_are_joined(title, page_of, scores):
    page = page_of(sdrank.solve(scores), title=title, hide_judges=True)
    assert shown(["Öberg", "[hidden]"], page) == ["[hidden]"]


def test_a_model_that_names_judges(page_of, scores):
    rule = sdrank.Rule(judge="Eszter", weight=0.5)
    model = replace(sdrank.solve(scores).model, rules=(rule,), name="without Eszter")
    page = page_of(sdrank.solve(scores, model), hide_judges=True)
    assert shown(NAMES, page) == []


def test_a_saved_model_gives_away_no_group_and_no_file(page_of, scores, tmp_path):
    """Each school has one judge, so a school would name that judge."""
    schools = scores["judge"].map(lambda name: f"Oxbridge{'abcdefg'[NAMES.index(name)]}")
    scores = scores.assign(judge_group=schools, item_group=scores["item"].str[-1] < "5")
    scores.to_csv(tmp_path / "zanzibar.csv", index=False)
    sdrank.solve(scores, "favouritism").model.save(tmp_path / "timbuktu.toml")
    result = sdrank.solve(tmp_path / "zanzibar.csv", tmp_path / "timbuktu.toml", top=3)
    secrets = [*NAMES, "Oxbridge", "zanzibar"]
    assert shown(secrets, page_of(result)) == secrets
    assert shown([*secrets, "timbuktu"], page_of(result, hide_judges=True)) == []


def test_a_judges_own_group_cannot_be_read_from_the_page(page_of):
    groups = ({"north": 0.5, "south": 0.5},)
    ratings, _ = sdrank.simulate(
        "competition", items=20, judges=8, load=12,
        item_groups=groups, judge_groups=groups, outgroup=-2,
    )  # fmt: skip
    result = sdrank.solve(ratings, "favouritism", top=5)
    page = page_of(result, hide_judges=True)
    assert "Judges favour their own group" in page.text
    assert not re.search(r"Judge \d\W+(north|south)|For favour", page.text)


def test_the_hidden_result_is_the_same_but_for_the_names(scores):
    result = sdrank.solve(scores, top=5)
    hidden = without_judges(result)
    assert shown(NAMES, SimpleNamespace(html=repr(vars(hidden.ranking.ratings)), text="")) == []
    by_severity = result.judges.sort_values("severity", ascending=False)
    for column in "severity", "reviews", "agreement":
        assert hidden.judges[column].tolist() == pytest.approx(
            by_severity[column].tolist(), abs=1e-3
        )


def test_the_committees_reasons_name_no_judge(page_of, scores):
    decision = sdrank.select(sdrank.solve(scores), top=3, exclude={"P01": "Öberg supervised it"})
    page = page_of(decision, hide_judges=True)
    assert "[hidden] supervised it" in page.text
    assert shown(["Öberg"], page) == []
    assert decision.digest in page.text


def test_the_command_the_file_and_the_notices(tmp_path, monkeypatch, scores, read_page):
    monkeypatch.chdir(tmp_path)
    wide = scores.pivot_table("score", "item", "judge").assign(Hildegard=3, Ignatius=np.nan)
    wide.to_csv("from_dmitrij.csv")
    (tmp_path / "conflicts.csv").write_text("item,judge\nP01,Eszter\nP02,Eszter\nP03,Jolanta\n")
    arguments = "report from_dmitrij.csv --ignore Hildegard --conflicts conflicts.csv --top 3"
    everyone = [*NAMES, "Hildegard", "Ignatius", "Jolanta"]
    for option, expected in ("", everyone), (" --hide-judges --title Eszter", []):
        run = CliRunner().invoke(main, arguments + option)
        assert run.exit_code == 0, run.output
        page = read_page(tmp_path / "report.html")
        assert shown(everyone, page) == expected


def test_numbers_as_names_spoil_no_figure(page_of, scores):
    numbered = scores.assign(judge=scores["judge"].map(lambda name: str(NAMES.index(name) + 1)))
    page = page_of(sdrank.solve(numbered, top=5), hide_judges=True)
    assert "[hidden]" not in page.text
    assert "Cut line: top 5" in page.text


def test_an_alias_is_never_a_real_name(page_of, scores):
    numbered = scores.assign(judge=scores["judge"].map(lambda name: f"Judge {NAMES.index(name)}"))
    page = page_of(sdrank.solve(numbered), hide_judges=True)
    assert not re.search(r"Judge \d", page.html)
    assert "Reviewer 1" in page.text
