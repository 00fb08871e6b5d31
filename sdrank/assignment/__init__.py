"""Who reviews what: first plans, repairs, score sheets and the next reviews."""
