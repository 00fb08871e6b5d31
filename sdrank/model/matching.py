"""Which penalty and weight a model's rules give to each term."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask, Names
from sdrank.data.errors import InputError, require_known
from sdrank.data.notices import Use
from sdrank.data.ratings import Ratings
from sdrank.model.model import PROTECTED, Choice, Model, Rule
from sdrank.model.penalties import Penalty


@dataclass(frozen=True, eq=False)
class Matches:
    """For each term, its weight and the position of its penalty in `penalties`."""

    penalties: list[Penalty]
    choice: Ints
    weight: Floats

    @classmethod
    def alike(cls, penalty: Penalty, count: int) -> "Matches":
        return cls([penalty], np.zeros(count, dtype=np.int64), np.ones(count))

    def assign(self, where: Mask, penalty: Penalty) -> None:
        if penalty not in self.penalties:
            self.penalties.append(penalty)
        self.choice[where] = self.penalties.index(penalty)

    def groups(self) -> list[tuple[Penalty, Ints]]:
        """Each penalty with the positions of its terms, less those of no weight."""
        counted = self.weight > 0
        found = (
            (penalty, np.flatnonzero(counted & (self.choice == position)))
            for position, penalty in enumerate(self.penalties)
        )
        return [(penalty, terms) for penalty, terms in found if len(terms)]


@dataclass(frozen=True, eq=False)
class Matcher:
    """Applies a model's rules to the names and groups of some ratings."""

    ratings: Ratings
    model: Model
    protect: Sequence[str]

    def __post_init__(self) -> None:
        if self.model.protects and not self.protect:
            raise InputError(
                f"The model {self.model.name!r} needs an item group to protect.",
                "Name one with ",
                Use(protect="GROUP"),
                ".",
                code="needs-protect",
            )
        if self.protect and not self.model.protects:
            raise InputError(
                f"The model {self.model.name!r} treats no group as protected.",
                "Use ",
                Use(model="group-adjusted"),
                ", or leave out ",
                Use(protect=...),
                ".",
                code="nothing-protected",
            )

    def deviation(self) -> Matches:
        """A match for each review."""
        ratings = self.ratings
        matches = Matches.alike(self.model.deviation, len(ratings))
        for rule in self.model.rules_for("deviation"):
            where = self._judges(rule)[ratings.judge] & self._items(rule.item_group)[ratings.item]
            matches.weight[where] *= rule.weight
            if rule.penalty is not None:
                matches.assign(where, rule.penalty)
        return matches

    def separation(self, judge: Ints, first: Ints, second: Ints) -> Matches:
        """A match for each ordered pair of items that a judge saw."""
        matches = Matches.alike(self.model.separation, len(judge))
        for rule in self.model.rules_for("separation"):
            one, other = self._items(rule.item_group), self._items(rule.other_group)
            eligible = self._judges(rule)[judge]
            if rule.pairs is not None:
                group = np.unique(self._item_groups(), return_inverse=True)[1]
                eligible &= (group[first] == group[second]) == (rule.pairs == "within")
            forward = eligible & one[first] & other[second]
            backward = eligible & one[second] & other[first]
            matches.weight[forward | backward] *= rule.weight
            if rule.penalty is not None:
                matches.assign(backward, rule.penalty.mirrored())
                matches.assign(forward, rule.penalty)
        return matches

    def _item_groups(self) -> Names:
        return _require_column(self.ratings, self.ratings.item_group, "item")

    def _items(self, groups: Choice) -> Mask:
        if groups is None:
            return np.ones(len(self.ratings.items), dtype=bool)
        wanted = [group for group in groups if group != PROTECTED]
        if PROTECTED in groups:
            wanted += self.protect
        return _among("item group", self._item_groups(), wanted)

    def _judges(self, rule: Rule) -> Mask:
        ratings = self.ratings
        chosen = np.ones(len(ratings.judges), dtype=bool)
        if rule.judge is not None:
            chosen &= _among("judge", ratings.judges, list(rule.judge))
        if rule.judge_group is not None:
            groups = _require_column(ratings, ratings.judge_group, "judge")
            chosen &= _among("judge group", groups, list(rule.judge_group))
        return chosen


def _require_column(ratings: Ratings, groups: Names | None, kind: str) -> Names:
    if groups is None:
        raise InputError(
            f"The model depends on {kind} groups, and there are none in {ratings.source}.",
            f"Add a column named {kind}_group, or name one with ",
            Use(**{f"{kind}_group": ...}),
            ".",
            code="needs-groups",
        )
    return groups


def _among(kind: str, names: Names, wanted: list[str]) -> Mask:
    known = sorted(set(names) - {""})
    for name in wanted:
        require_known(kind, name, known)
    return np.isin(names, wanted)
