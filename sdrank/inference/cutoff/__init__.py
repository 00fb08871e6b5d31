"""The factor model behind the `cutoff` strategy and `suggest`."""
