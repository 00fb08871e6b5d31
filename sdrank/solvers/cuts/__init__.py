"""The parts of the cut solver and its start, which only `descent` and `continuous` use."""
