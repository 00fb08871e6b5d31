"""The one generator of fairness.toml that a table cannot describe."""

import sdrank

GROUPS = {"majority": 0.7, "minority": 0.3}


def real_difference(seed):
    """No judge is biased, and the minority's items really are a point weaker."""
    ratings, truth = sdrank.simulate(
        "unequal-noise",
        seed=seed,
        items=100,
        judges=40,
        load=10,
        severity=0.5,
        item_groups=GROUPS,
        judge_groups=GROUPS,
        biases=sdrank.Bias("minority", mean=-1),
    )
    return ratings, truth - (ratings.item_group == "minority")
