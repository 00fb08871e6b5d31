"""Made-up ratings with a known truth, and plans for collecting real ones."""
