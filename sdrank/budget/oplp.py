from sdrank.budget.strategies import OPLP as OPLP
