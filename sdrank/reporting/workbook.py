"""The sheets of the workbook that `solve` and `select` write."""

from __future__ import annotations

import pandas as pd

from sdrank.ranking.diagnostics.audit import audit
from sdrank.ranking.result import Result
from sdrank.reporting import provenance
from sdrank.reporting.standings import discussion_list, item_facts, unpacked
from sdrank.selection.decision import Decision


def sheets(source: Result | Decision) -> dict[str, pd.DataFrame]:
    """Each sheet by its name. The first is the source's own table, and none names a judge."""
    result, decision = unpacked(source)
    ratings, top = result.ranking.ratings, result.ranking.settings.top
    book = {} if decision is None else {"Decision": decision.table}
    book["Ranking"] = result.table
    if top is not None:
        items = item_facts(result, decision)
        named = [name for name in ("item", "title", "category") if (items[name] != "").any()]
        shown = [*named, "rank", "score", "verdict", "p_top", "selected"]
        book["Verdicts"] = items.filter([*shown, "low", "high", "rank_low", "rank_high"])
        listed = discussion_list(result, items)
        book["Discussion"] = listed.filter([*shown, "reviews", "lowest", "highest", "note"])
    if ratings.item_group is not None:
        book["Groups"] = audit(source, ratings, top=top)
    about = {"Digest": provenance.digest(source)} | provenance.settings(result)
    rows = [*about.items(), *(("Rule", rule) for rule in provenance.rules(decision))]
    return book | {"About": pd.DataFrame(rows, columns=["setting", "value"])}
