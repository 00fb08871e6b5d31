from sdrank.budget.strategies import NoQueries as NoQueries
