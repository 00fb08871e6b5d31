"""From a ranking to a decision: verdicts, rules, lotteries and the record."""
