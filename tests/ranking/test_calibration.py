import sdrank


def test_calibrate_obeys_a_competition_file(tmp_path):
    ratings = sdrank.simulate("scenario2", load=20, assignment="random").ratings
    ratings.to_frame().to_csv(tmp_path / "scores.csv", index=False)
    (tmp_path / "competition.toml").write_text(
        'format = 1\nfiles = ["scores.csv"]\n'
        '[solve]\nmodel = "favouritism"\npanels = "random"\nlower_is_better = true\n'
    )
    fit = sdrank.calibrate(tmp_path / "competition.toml")
    assert fit.findings.panels == "random"
    assert fit.favouritism.estimate > 1
    assert "points worse" in fit.notices[0].text
    assert sdrank.calibrate(tmp_path / "competition.toml", sdrank.Calibration()).favouritism is None
