"""Score tables whose shape is hard for one solver or another."""

import numpy as np
import pandas as pd

from sdrank.data.arrays import Ints


def awkward_shapes(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    def scored(item: Ints, judge: Ints) -> pd.DataFrame:
        merit, severity = rng.normal(5, 2, item.max() + 1), rng.normal(0, 1, judge.max() + 1)
        score = merit[item] - severity[judge] + rng.normal(0, 1, len(item))
        return pd.DataFrame({"item": item, "judge": judge, "score": score.round(2)})

    def panels(count: int, size: int, apart: int) -> pd.DataFrame:
        judge = np.repeat(np.arange(3 * count), size)
        return scored(judge // 3 * apart + np.tile(np.arange(size), 3 * count), judge)

    first = rng.integers(0, 5_000, 50_000)
    pairs = np.column_stack([first, (first + rng.integers(1, 5_000, 50_000)) % 5_000])
    busy = scored(np.tile(np.arange(2_000), 10), np.repeat(np.arange(10), 2_000))
    busy["item_group"] = np.where(busy["item"] % 3, "majority", "minority")
    busy["judge_group"] = np.where(busy["judge"] % 3, "majority", "minority")
    return {
        "50,000 judges of 2 items": scored(pairs.ravel(), np.repeat(np.arange(50_000), 2)),
        "10 judges of 1,000 items": busy.sample(frac=0.5, random_state=rng),
        "1 judge of 50,000 items": scored(np.arange(50_000), np.zeros(50_000, dtype=int)),
        "chain of 2,000 panels": panels(2_000, size=6, apart=5),
        "1,000 separate panels": panels(1_000, size=10, apart=10),
    }
