"""Spending a budget of extra reviews: strategies choose who is asked, rankers rank."""
