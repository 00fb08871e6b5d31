"""What a calibration found, read from its adjustments, so that a saved model says the same."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sdrank.data.arrays import Mask, Names, sum_by
from sdrank.data.errors import counted, some
from sdrank.data.notices import Notice, Use
from sdrank.data.ratings import Ratings
from sdrank.inference.adjustments import adjustments_of, checksums
from sdrank.inference.posterior import Posterior, fit_posterior
from sdrank.model.fitted import Adjustments, Calibration, Favouritism, Findings, GroupPairs

_DISCOUNTED = {
    "ignores": "scores show no relation to the other judges'",
    "reverses": "scores run opposite to the other judges'",
}
_MOST_NAMED = 20
_NOISY = "scores stray further from the other judges' than is typical, over many reviews"
_STEADY = "scores stay closer to the other judges' than is typical, over many reviews"


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """What calibration learned, in the file's own units and direction.

    The variances are NaN where there is no score. With categories that share no judge, they are
    averages over the reviews. `sign` is −1 where a low score is best.
    """

    ratings: Ratings
    adjustments: Adjustments
    sign: int = 1
    fitted: Posterior | None = None
    """The posterior behind the adjustments, unless they were read from a saved model."""

    @classmethod
    def of(cls, ratings: Ratings, calibration: Calibration, panels: str, sign: int) -> Fit:
        posterior = fit_posterior(ratings, calibration, panels)
        return cls(ratings, adjustments_of(posterior), sign, posterior)

    def __repr__(self) -> str:
        return (
            f"Fit(item_variance={self.item_variance:.4g}, judge_variance="
            f"{self.judge_variance:.4g}, noise_variance={self.noise_variance:.4g}, "
            f"favouritism={self.favouritism})"
        )

    @cached_property
    def posterior(self) -> Posterior:
        """For a saved model, it is fitted afresh in the way that the model records."""
        findings = self.findings
        return self.fitted or fit_posterior(self.ratings, findings.calibration, findings.panels)

    @property
    def findings(self) -> Findings:
        assert self.adjustments.findings is not None
        return self.adjustments.findings

    @property
    def item_variance(self) -> float:
        return self.findings.item_variance

    @property
    def judge_variance(self) -> float:
        return self.findings.judge_variance

    @property
    def noise_variance(self) -> float:
        return self.findings.noise_variance

    @property
    def favouritism(self) -> Favouritism | None:
        """The figure common to all judges, or None where the ratings cannot show one."""
        return self.findings.favouritism

    @cached_property
    def judges(self) -> pd.DataFrame:
        """Each judge's `offset` (points above the mean judge), `reliability` and `kind`."""
        rows = self.adjustments.rows(self.ratings, "offset", "reliability", "kind")
        return rows.astype({"kind": object})

    @cached_property
    def reasons(self) -> Names:
        """For each judge, why the weight is not 1; empty where it is."""
        weight, kind = self.judges["reliability"], self.judges["kind"]
        cases = [*(kind == name for name in _DISCOUNTED), weight < 0.995, weight > 1.005]
        phrases = np.array([*_DISCOUNTED.values(), _NOISY, _STEADY, ""], dtype=object)
        return phrases[np.select(cases, list(range(4)), 4)]

    @cached_property
    def discounted(self) -> Mask:
        """The judges who ignore or reverse the consensus."""
        return (self.adjustments.rows(self.ratings, "kind")["kind"] != "follows").to_numpy()

    @cached_property
    def unusable(self) -> Mask:
        """The items on which only discounted judges have spoken. They get no place."""
        ratings, said = self.ratings, self.ratings.comparisons
        follows = ~self.discounted
        if follows.all():
            return np.zeros(len(ratings.items), dtype=bool)
        unusable = ratings.rated.copy()
        unusable[ratings.item[follows[ratings.judge]]] = False
        unusable[said.better[follows[said.judge]]] = False
        unusable[said.worse[follows[said.judge]]] = False
        return unusable

    @cached_property
    def effects(self) -> pd.DataFrame | None:
        """For each `item_group` and `judge_group`, the `reviews` and the mean `effect` removed."""
        if self.findings.calibration.favouritism == "none":
            return None
        pairs = GroupPairs.of(self.ratings)
        effect = sum_by(pairs.cell, self.adjustments.group_offsets(self.ratings)) / pairs.reviews
        table = pd.DataFrame(pairs.names, columns=["item_group", "judge_group"])
        return table.assign(reviews=pairs.reviews, effect=effect)

    @cached_property
    def favouring(self) -> pd.DataFrame | None:
        """Each judge's `own_reviews`, and `favouritism` in points in favour of their own group."""
        if self.favouritism is None:
            return None
        ratings, pairs = self.ratings, GroupPairs.of(self.ratings)
        own = sum_by(ratings.judge, pairs.own[pairs.cell], len(ratings.judges)).astype(np.int64)
        rows = self.adjustments.rows(ratings, "own_group", "other_group", "favouritism_margin")
        margin = rows["favouritism_margin"]
        points = self.sign * (rows["own_group"] - rows["other_group"])
        points = points.where((own > 0) & margin.notna())
        return pd.DataFrame(
            {
                "own_reviews": own,
                "favouritism": points,
                "favouritism_low": points - margin,
                "favouritism_high": points + margin,
            }
        )

    @cached_property
    def notices(self) -> tuple[Notice, ...]:
        return (*self._changes(), *self._seeding(), *self._weights(), *self._groups())

    def _changes(self) -> Iterator[Notice]:
        if self.fitted is not None:
            return
        ratings, saved = self.ratings, self.adjustments.judges
        changed = checksums(ratings) != self.adjustments.rows(ratings, "checksum")["checksum"]
        gone = (saved.get("checksum", 0) != 0) & ~saved.index.isin(ratings.judges)
        if changed.any() or gone.any():
            differences = [
                f"those of {some(ratings.judges[changed])} differ"
            ] * changed.any().item()
            differences += [f"{counted(int(gone.sum()), 'judge')} had scores then and none now"] * (
                gone.any().item()
            )
            yield Notice(
                "These are not the scores that the model was fitted on: "
                f"{', and '.join(differences)}. Its weights, offsets and findings are still those "
                "of the earlier scores.",
                "Fit afresh with ",
                Use(model="calibrated" if self.effects is None else "favouritism"),
                ".",
                code="scores-changed",
            )

    def _seeding(self) -> Iterator[Notice]:
        if self.findings.seeded:
            yield Notice(
                "The panels' scores differ by more than their judges' severity explains, as "
                "seeded heats do, so stronger panels are left stronger.",
                "If the draw was random, use ",
                Use(panels="random"),
                ".",
                code="seeded-panels",
            )

    def _weights(self) -> Iterator[Notice]:
        weight = self.judges["reliability"]
        low = (weight < 0.5).to_numpy()
        for reason in dict.fromkeys(self.reasons[low] if low.any() else ()):
            named = weight[low & (self.reasons == reason)].sort_values(kind="stable")
            weights = some((f"{value:.2g}" for value in named), _MOST_NAMED)
            yield Notice(
                f"The scores of {some(named.index, _MOST_NAMED)} {reason.removeprefix('scores ')}, "
                f"so they are discounted (weight {weights}, where 1 is typical).",
                "Check whether the scale was read backwards." * (reason == _DISCOUNTED["reverses"]),
                code="low-weight",
                place=str(named.index[0]),
            )
        if self.unusable.any():
            items = self.ratings.items[self.unusable]
            yield Notice(
                f"{some(items)} {'has' if len(items) == 1 else 'have'} been reviewed only by "
                f"discounted judges, and so {'has' if len(items) == 1 else 'have'} no place.",
                "Ask another judge.",
                code="no-usable-review",
                place=items[0],
            )

    def _groups(self) -> Iterator[Notice]:
        calibration = self.findings.calibration
        if calibration.favouritism == "none":
            return
        pairs = GroupPairs.of(self.ratings)
        if self.favouritism is not None:
            yield from self._favouritism(self.favouritism, pairs.keeps_own(calibration.level))
        elif calibration.favouritism == "own-group" or pairs.own.any():
            reason = (
                "these ratings cannot tell it from a real difference between groups. That takes "
                "two groups of judges who both score the same two groups of items"
                if pairs.own.any()
                else "no judge scored an item of the judge's own group. Check that items and "
                "judges use the same group names"
            )
            yield Notice(
                f"Own-group favouritism is not estimated or corrected: {reason}.",
                code="favouritism-unknown",
            )
        if unknown := int(pairs.reviews[~pairs.known].sum()):
            yield Notice(
                f"The item's or the judge's group is missing for {counted(unknown, 'review')}; "
                "the average own-group correction is used there.",
                code="group-missing",
            )
        yield Notice(
            "A bias that every judge shares looks like a real difference between groups: "
            "ratings cannot reveal it, and it is not corrected.",
            code="shared-bias",
        )

    def _favouritism(self, found: Favouritism, keeps_own: bool) -> Iterator[Notice]:
        points = self.sign * found.estimate
        low, high = sorted(np.sign(found.estimate or 1) * np.array([found.low, found.high]))
        doubt = " That interval includes no favouritism." if low <= 0 else ""
        yield Notice(
            f"Judges score their own group {abs(points):.3g} points "
            f"{'worse' if points < 0 else 'better'} than others (90% interval {low:.3g} to "
            f"{high:.3g}).{doubt} Scores are corrected to the level of "
            f"{'own' if keeps_own else 'other'}-group reviews.",
            code="favouritism",
        )
        assert self.favouring is not None
        beyond = self.favouring["favouritism_low"] > max(points, 0)
        if beyond.any():
            named = self.favouring["favouritism"][beyond].sort_values(ascending=False)
            yield Notice(
                "Clearly more partial to their own group than the other judges, in points: "
                f"{some(f'{name} ({value:.3g})' for name, value in named.items())}.",
                code="favouring-judges",
                place=str(named.index[0]),
            )
