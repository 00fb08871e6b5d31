from sdrank.budget.strategies import BFLP as BFLP
