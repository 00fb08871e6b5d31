import pytest

import sdrank
from sdrank import Absolute, AsymmetricLinear, Huber, InputError, Model, PiecewiseLinear, Rule
from sdrank.model import model_to_toml

FORMAT_1 = """
format = 1
normalise = true
comparison_weight = 2.0
comparison_margin = 0.5
separation = [{ kind = "huber", delta = 2.0 }, "absolute"]
deviation = { kind = "piecewise-linear", points = [[-1, 2], [0, 0], [1, 1]] }

[[rules]]
term = "separation"
item_group = "minority"
other_group = ["majority"]
weight = 0.5
penalty = { kind = "asymmetric-linear", below = 3.0, above = 1.0 }
"""
SAME = Model(
    Huber(2.0) + Absolute(),
    PiecewiseLinear([(-1, 2), (0, 0), (1, 1)]),
    (Rule("separation", AsymmetricLinear(3.0, 1.0), 0.5, "minority", "majority"),),
    normalise=True,
    comparison_weight=2.0,
    comparison_margin=0.5,
    name="mine",
)


def test_a_file_of_format_1_opens_whole_and_saves_again(tmp_path):
    (tmp_path / "mine.toml").write_text(FORMAT_1, encoding="utf-8-sig")
    SAME.save(tmp_path / "saved.toml")
    for name in ("mine.toml", "saved.toml"):
        assert model_to_toml(sdrank.load_model(tmp_path / name)) == model_to_toml(SAME)


@pytest.mark.parametrize("preset", sdrank.PRESETS)
def test_a_saved_result_model_reproduces_the_scores(preset, reference, tmp_path):
    options = {"scale": (1, 10), "protect": ["minority"] if preset == "group-adjusted" else []}
    first = sdrank.solve(reference / "competition.csv", preset, **options)
    first.model.save(tmp_path / "model.toml")
    again = sdrank.solve(reference / "competition.csv", tmp_path / "model.toml", **options)
    assert again.table["score"].equals(first.table["score"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('seperation = "absolute"', "Did you mean 'separation'"),
        ('[deviation]\nkind = "huber"\ndelat = 1', "Did you mean 'delta'"),
        ('deviation = "cubic"', "Choose from"),
        ("[deviation]\nweight = 1", "'kind'"),
        ('deviation = "piecewise-linear"', "'points' is missing"),
        ('deviation = { kind = "quadratic", weight = -1 }', "not convex"),
        ('deviation = { kind = "quadratic", weight = "1" }', "weight in the quadratic.*got `str`"),
        ('deviation = { kind = "exponential", rate = nan }', "finite"),
        ('deviation = { kind = "asymmetric-linear", below = 1, above = -2 }', "not convex"),
        ('deviation = { kind = "piecewise-linear", points = [[0,0],[1,2],[2,3]] }', "not convex"),
        ('deviation = { kind = "piecewise-linear", points = 3 }', "points in the piecewise"),
        ("deviation = 3", "table"),
        ("[rules]\nweight = 1", r"\[\[rules\]\]"),
        ('[[rules]]\nitem_grop = "a"', "Did you mean 'item_group'"),
        ('[[rules]]\npairs = "across"', "separation"),
        ('normalise = "yes"', "normalise.*`bool`"),
        ("format = 3", "Upgrade"),
        ("= 1", "line 1"),
    ],
)
def test_a_bad_file_is_refused_by_name(text, words, tmp_path):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=f"bad.toml.*{words}"):
        sdrank.load_model(tmp_path / "bad.toml")


def test_a_python_penalty_cannot_be_saved(tmp_path):
    with pytest.raises(InputError, match="Python"):
        Model(deviation=abs).save(tmp_path / "model.toml")
    assert not list(tmp_path.iterdir())
