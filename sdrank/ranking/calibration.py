"""`calibrate`: what the ratings say of the judges, without a solve."""

from sdrank.inference import Fit
from sdrank.io.reading import Source
from sdrank.model import Calibration, load_model
from sdrank.ranking.settings import prepare


def calibrate(
    source: Source, calibration: Calibration | None = None, panels: str | None = None
) -> Fit:
    """Estimate each judge's severity and reliability, and any favouritism.

    What is not given comes from the source's competition file, or else is the default.
    """
    ratings, settings = prepare(source, **({} if panels is None else {"panels": panels}))
    calibration = calibration or load_model(settings.model).calibration or Calibration()
    return Fit.of(ratings, calibration, settings.panels, settings.sign)
