from io import BytesIO, StringIO

import matplotlib
import pandas as pd
import pytest
from matplotlib.font_manager import findSystemFonts, get_font

import sdrank
from sdrank.io import plot_style
from sdrank.io.plot_style import label, new_figure


@pytest.fixture(scope="module")
def result():
    return sdrank.solve(sdrank.simulate("scenario2", items=20, assignment="random")[0], top=5)


def test_the_ranking_shows_the_scores_and_the_cut(result):
    (axes,) = sdrank.plot_ranking(result.table, top=5).axes
    points, cut = axes.lines
    assert list(points.get_xdata()) == result.table["score"].tolist()
    assert [tick.get_text() for tick in axes.get_yticklabels()] == result.table["item"].tolist()
    assert cut.get_ydata()[0] == 5.5


def test_a_long_ranking_is_thinned_but_keeps_its_ends():
    places = range(1, 50_001)
    table = pd.DataFrame({"item": places, "rank": places, "score": reversed(places)})
    (curve,) = sdrank.plot_ranking(table).axes[0].lines
    assert len(curve.get_xdata()) < 1_000
    assert (curve.get_ydata()[0], curve.get_ydata()[-1]) == (50_000, 1)


def test_a_move_across_the_cut_comes_before_a_longer_one():
    movers = pd.DataFrame(
        {"item": ["far", "near"], "rank": [20, 3], "mean_rank": [40, 4], "gain": [20, 1]}
    )
    for top, expected in (None, "far"), (3, "near"):
        (tick,) = sdrank.plot_movers(movers, top, most=2).axes[0].get_yticklabels()
        assert tick.get_text() == expected


def test_judges_and_groups(result):
    points = sdrank.plot_judges(result.judges.assign(agreement=0.5)).axes[0].collections[0]
    assert points.get_offsets()[:, 0].tolist() == result.judges["severity"].tolist()
    bars = sdrank.plot_judges(result.judges.assign(agreement=float("nan"))).axes[0].patches
    assert sum(bar.get_height() for bar in bars) == len(result.judges)
    bars = sdrank.plot_groups(result.audit()).axes[0].patches
    assert [bar.get_width() for bar in bars] == result.audit()["places"].tolist()


@pytest.mark.parametrize("name", [r"$\frac{$", "$5 or $6", r"\$x^\$", "_first"])
def test_a_name_is_drawn_as_it_is_written(name):
    before = dict(matplotlib.rcParams)
    figure, axes = new_figure()
    axes.plot([0, 1], label=label(name))
    axes.legend()
    figure.savefig(BytesIO(), format="png", dpi=30)
    figure.savefig(drawing := StringIO(), format="svg")
    assert f"{name}</text>" in drawing.getvalue()
    assert dict(matplotlib.rcParams) == before


def drawn(name):
    figure, axes = new_figure(2, 1)
    axes.barh([label(name)], [1])
    figure.savefig(picture := BytesIO(), format="raw", dpi=50)
    return picture.getvalue()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "other"), [("東京", "大阪"), ("서울", "부산")])
def test_names_in_other_scripts_are_drawn(name, other):
    if not any(get_font(path).get_char_index(ord(name[0])) for path in findSystemFonts()):
        pytest.skip("no installed font has this script")
    # Boxes in place of letters would make the two pictures the same.
    assert drawn(name) != drawn(other)


def test_a_script_with_no_font_gives_one_warning(monkeypatch):
    monkeypatch.setattr(plot_style, "_installed_fonts", list)
    with pytest.warns(UserWarning, match="No installed font has 名, 屋") as caught:
        drawn("名屋")
    assert len(caught) == 1


def test_the_wrong_table_is_refused(result):
    with pytest.raises(sdrank.InputError, match=r"result\.table"):
        sdrank.plot_ranking(result)
    with pytest.raises(sdrank.InputError, match="severity"):
        sdrank.plot_judges(result.table)
    with pytest.raises(sdrank.InputError, match="Plot one"):
        sdrank.plot_ranking(result.table.assign(category=["a", "b"] * 10))
