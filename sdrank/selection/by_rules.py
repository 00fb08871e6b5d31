"""A selection without a lottery, with the reason why each item is in or out."""

from __future__ import annotations

import numpy as np

from sdrank.data.arrays import Floats, Mask
from sdrank.data.errors import InputError, some
from sdrank.data.notices import Use
from sdrank.ranking.ranking import Ranking
from sdrank.selection.choosing import best_ranked, most_merit
from sdrank.selection.entries import Entries
from sdrank.selection.offers import Offers, make_offers
from sdrank.selection.outcome import Outcome
from sdrank.selection.programme import Programme
from sdrank.selection.rules import Rules
from sdrank.selection.ties import DRAW, worded


def select_by_rules(ranking: Ranking, rules: Rules, entries: Entries) -> Outcome:
    offers = make_offers(ranking, rules, entries)
    programme = offers.programme
    if rules.prefer == "rank":
        taken = best_ranked(programme)
    else:
        taken = most_merit(programme, _merit_in_steps(ranking)[offers.item])
    if taken is None:
        raise _conflict(programme)
    outcome = Outcome.empty(len(entries.category))
    chosen = offers.item[taken]
    outcome.selected[chosen], outcome.chance[chosen] = True, 1
    outcome.overall[chosen] = offers.overall[taken]
    if rules.prefer == "rank":
        _explain_in_turn(offers, taken, outcome)
    else:
        outcome.state(offers.item, "merit", "Not in the set with most merit that meets the rules.")
        outcome.state(chosen, "merit", "In the set with most merit that meets the rules.")
    _note_other_draws(offers, taken, offers.overall | (rules.prefer == "merit"), outcome)
    if all(row.basis == "rank" for row in programme.rows):
        _state_chances(offers, outcome)
    return outcome


def _note_other_draws(offers: Offers, taken: Mask, among: Mask, outcome: Outcome) -> None:
    """A draw also decides between equals for an overall prize, or for the set with most merit."""
    for overall, priority in offers.priorities.items():
        own = among & (offers.overall == overall)
        item = offers.item[own]
        share = priority.share_won(item, taken[own])
        split = item[(share > 0) & (share < 1) & ~outcome.drawn[item]]
        outcome.reason[split] += " A draw ordered the items that it was tied with."
        outcome.drawn[split] = True


def _merit_in_steps(ranking: Ranking) -> Floats:
    """The score, mirrored on its scale if low is best, and raised so that none is negative."""
    scores = ranking.scores
    low, high = ranking.settings.scale or (np.nanmin(scores), np.nanmax(scores))
    merit = low + high - scores if ranking.settings.lower_is_better else scores
    return np.nan_to_num(np.rint(ranking.ratings.standing(merit - min(low, 0)) / ranking.step))


def _conflict(programme: Programme) -> InputError:
    rules = programme.conflict()
    if len(rules) == 1:
        return InputError(
            f"There are too few eligible items for this rule: {rules[0]}.", code="rules-conflict"
        )
    remedy: list[str | Use] = ["Loosen one of them."]
    if any(row.basis == "rank" and row.low and row.rule in rules for row in programme.rows):
        remedy += [" If places may stay empty, try ", Use(fill="some"), "."]
    return InputError(
        f"These rules cannot all be met: {'; '.join(rules)}.", *remedy, code="rules-conflict"
    )


def _explain_in_turn(offers: Offers, taken: Mask, outcome: Outcome) -> None:
    """Go through the offers again, with what had been taken at each one's turn."""
    programme = offers.programme
    rows, matrix = programme.rows, programme.matrix
    ends, own_rows, weights = matrix.indptr.tolist(), matrix.indices.tolist(), matrix.data.tolist()
    used = [0.0] * len(rows)
    holders: list[list[int]] = [[] for _ in rows]
    short = {index for index, row in enumerate(rows) if row.low}
    passed_over = False
    moved_up: set[int] = set()
    for offer, item in enumerate(offers.item.tolist()):
        span = range(ends[offer], ends[offer + 1])
        own = [own_rows[entry] for entry in span]
        if taken[offer]:
            helped = [
                rows[row].rule for row in own if row in short and rows[row].basis == "minimum"
            ]
            if helped and passed_over:
                outcome.state(item, "minimum", f"Chosen towards a minimum: {some(helped)}.")
            elif moved_up.intersection(own):
                outcome.state(item, "rank", "Chosen as the best ranked of those still in line.")
            else:
                outcome.state(item, "rank", "Chosen on its rank.")
            for row, entry in zip(own, span, strict=True):
                used[row] += weights[entry]
                holders[row].append(offer)
                if used[row] >= rows[row].low:
                    short.discard(row)
            continue
        moved_up.update(row for row in own if rows[row].basis == "rank")
        if not outcome.selected[item]:
            full = (
                row
                for row, at in zip(own, span, strict=True)
                if used[row] + weights[at] > rows[row].high
            )
            if (row := next(full, -1)) < 0:
                _explain_look_ahead(programme, short, item, outcome)
                passed_over = True
                _explain_tie(offers, offer, holders[own[0]], outcome)
            else:
                outcome.state(item, rows[row].basis, rows[row].when_full)
                _explain_tie(offers, offer, holders[row], outcome)


def _explain_look_ahead(programme: Programme, short: set[int], item: int, outcome: Outcome) -> None:
    rows = [programme.rows[row] for row in sorted(short)]
    needs = [row.rule for row in rows if row.basis != "rank"] or [row.rule for row in rows]
    outcome.state(item, "minimum", f"Passed over to leave room for {some(needs, 3)}.")


def _explain_tie(offers: Offers, offer: int, holders: list[int], outcome: Outcome) -> None:
    """Say so if an offer found no room because items with the same merit came before it."""
    for count, holder in enumerate(reversed(holders)):
        if (tie_break := offers.settled_by(holder, offer)) is None:
            return
        loser, winner = offers.item[offer], offers.item[holder]
        if not count:
            reason = f"{outcome.reason[loser]} It lost a tie {worded(tie_break)}."
            outcome.state(loser, "tie-break", reason)
            outcome.drawn[loser] = tie_break == DRAW
        if outcome.basis[winner] != "rank":
            return
        outcome.state(
            winner, "tie-break", f"{outcome.reason[winner]} It won a tie {worded(tie_break)}."
        )
        outcome.drawn[winner] = tie_break == DRAW


def _state_chances(offers: Offers, outcome: Outcome) -> None:
    """With no rule but the places, each item in a draw has an equal share of those left."""
    (priority,) = offers.priorities.values()
    outcome.chance[offers.item] = priority.share_won(offers.item, outcome.selected[offers.item])
