"""What a ranking says about its items, its judges and its own certainty."""
