"""What every other package shares: ratings, options, notices, errors and limits."""
