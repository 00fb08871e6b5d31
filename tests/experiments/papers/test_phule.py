from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sdrank.data.errors import InputError
from sdrank.experiments.papers import COLUMNS, phule
from sdrank.experiments.papers.phule import BFLP, MEAN, METHODS, MIT, OPLP, VARIANTS, table_2
from sdrank.experiments.results import run_studies


def shrunk(study):
    smaller = {
        name: replace(one, source=replace(one.source, items=55)) if one.drawn else one
        for name, one in study.generators.items()
    }
    return replace(study, generators=smaller, grid={"budget": [0, 2]}, trials=2)


@pytest.fixture(scope="module")
def mit(tmp_path_factory):
    """A stand-in with the shape of the MIT data."""
    rng = np.random.default_rng(0)
    scores = rng.normal(rng.uniform(40, 100, (138, 1)), 5, (138, 9))
    path = tmp_path_factory.mktemp("mit") / "mit.csv"
    table = pd.DataFrame(scores).rename_axis(index="item", columns="judge")
    table.stack().rename("score").to_csv(path)
    return path


@pytest.fixture(scope="module")
def report(mit):
    studies = [shrunk(study) for study in phule.studies(True, 0, mit)]
    return phule.report(run_studies(studies, None, workers=1))


def test_every_table_and_figure_is_made(report):
    claims, outputs = pd.DataFrame(report[0], columns=COLUMNS), report[1]
    assert claims["claim"].is_unique
    figures = {"figure-2", "figure-3", "figure-4", "figure-5", "500-candidates"}
    assert {name.removesuffix(".png") for name in outputs if name.endswith(".png")} == figures
    assert outputs["table-1.csv"]["method"].tolist() == list(METHODS)
    assert outputs["table-2.csv"]["method"].tolist() == [*METHODS, *VARIANTS]
    assert claims["claim"].str.startswith("Table 2").sum() == len(METHODS) + 1


@pytest.mark.parametrize(("lead", "holds"), [(0.1, True), (0.0, False), (-0.1, False)])
def test_a_claim_holds_only_if_the_measurements_say_so(report, lead, holds):
    finals = report[1]["trials.csv"].query("file != @MIT")
    value = 0.5 + lead * finals["method"].isin([OPLP, BFLP])
    finals = finals.assign(ndcg=value, quality=value)
    claims = pd.DataFrame(phule.check_claims(finals, finals, None), columns=COLUMNS)
    assert not claims["claim"].str.contains(MIT).any()
    wins = claims[claims["claim"].str.contains("baselines") & ~claims["claim"].str.contains("500")]
    assert wins["holds"].tolist() == [holds] * 8


def test_table_2_counts_the_true_top_ten():
    ranks = pd.DataFrame({"rank": [1, 15, 30, 2], "true_rank": [1, 2, 3, 11]})
    (row,) = table_2(ranks.assign(file=MIT, method=MEAN, trial=0)).to_dict("records")
    assert (row["in the top 10"], row["beyond 25"], row["beyond 40"]) == (1, 1, 0)


def test_another_table_is_not_taken_for_the_mit_data(tmp_path):
    path = tmp_path / "other.csv"
    path.write_text("item,judge,score\na,x,1\nb,x,2\n")
    with pytest.raises(InputError, match="138 interviews"):
        phule.studies(True, 0, path)


def test_the_mean_on_the_real_panels(real_data):
    study = shrunk(phule.studies(True, 0, real_data / "mit_interview.csv")[1])
    measures = run_studies([replace(study, trials=1)], None).measures
    assert measures.query("model == @MEAN")["quality"].tolist() == pytest.approx([0.56] * 2)
