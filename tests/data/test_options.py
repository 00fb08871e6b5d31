import inspect
import pickle
from pathlib import Path

import pytest
from click.testing import CliRunner

import sdrank
from sdrank.cli import main
from sdrank.data.notices import Use
from sdrank.data.options import SettingsFile, declared
from sdrank.ranking.settings import Settings


def stating(folder=Path(), **options):
    return SettingsFile(folder / "competition.toml", {"solve": options})


def test_each_option_is_a_keyword_and_a_flag():
    printed = " ".join(
        CliRunner().invoke(main, ["solve", "--help"], terminal_width=300).output.split()
    )
    for name, option in declared(Settings).items():
        assert inspect.signature(sdrank.solve).parameters[name].default == option.default
        assert f"{name}: {option.help}" in sdrank.solve.__doc__
        assert (f"--{name.replace('_', '-')} " in printed) == (option.form is not None)
    assert all(solver in printed for solver in sdrank.SOLVERS)


def test_what_is_given_overrules_the_file_even_at_its_default():
    file = stating(scale=[1, 10], top=3, model="huber", protect="north")
    settings = Settings.of(file, model="calibrated", top=5)
    assert (settings.model, settings.top) == ("calibrated", 5)
    assert (settings.scale, settings.protect) == ((1.0, 10.0), ("north",))


def test_a_path_in_a_file_is_relative_to_it(tmp_path):
    (tmp_path / "mine.toml").touch()
    assert Settings.of(stating(tmp_path, model="mine.toml")).model == str(tmp_path / "mine.toml")
    assert Settings.of(stating(tmp_path, model="huber")).model == "huber"


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"tpo": 3}, "Did you mean 'top'"),
        ({"top": "three"}, r"\[solve\] top: Expected `int`"),
        ({"scale": [1]}, r"\[solve\] scale"),
        ({"lower_is_better": "no"}, "Expected `bool`"),
        ({"panels": "seeded"}, "as-scored"),
    ],
)
def test_a_wrong_key_or_value_in_a_file_is_named(stated, message):
    with pytest.raises(sdrank.InputError, match=message):
        Settings.of(stating(**stated))


def test_a_remedy_is_a_flag_in_a_shell_and_a_keyword_in_python():
    with pytest.raises(sdrank.InputError, match="with lower_is_better=True") as caught:
        sdrank.solve("competition", scale=(10, 1))
    assert pickle.loads(pickle.dumps(caught.value)).notice.code == "bad-value"
    run = CliRunner().invoke(main, ["solve", "competition", "--scale", "10", "1"])
    assert run.exit_code == 2
    assert "with --lower-is-better." in run.output


def test_flags_can_be_pasted_into_a_shell():
    use = Use(item=["First name", "it's"], scale=(1.0, 10.0), top=...)
    assert use.as_flags() == "--item 'First name' --item 'it'\"'\"'s' --scale 1 10 --top"
