"""Pages and workbooks for a committee and its entrants. They show results, and decide nothing."""
