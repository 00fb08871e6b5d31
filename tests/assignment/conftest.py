import numpy as np
import pandas as pd
import pytest

FIELDS = ["Biology", "Chemistry", "Computing", "Earth, Space", "Engineering", "Physics"]


@pytest.fixture
def fair():
    """120 projects and 35 judges, most of whom know one field."""
    rng = np.random.default_rng(0)
    items = pd.DataFrame(
        {
            "item": [f"P{n:03}" for n in range(120)],
            "title": [f"Project {n}" for n in range(120)],
            "category": np.resize(FIELDS, 120),
            "school": rng.choice([f"School {n}" for n in range(12)], 120),
        }
    )
    second = {n: f"; {FIELDS[(n + 1) % 6]}" for n in range(12)}
    judges = pd.DataFrame(
        {
            "judge": [f"Judge {n:02}" for n in range(35)],
            "capacity": rng.integers(12, 22, 35),
            "expertise": [FIELDS[n % 6] + second.get(n, "") for n in range(35)],
            "school": rng.choice([f"School {n}" for n in range(24)], 35),
        }
    )
    return items, judges
