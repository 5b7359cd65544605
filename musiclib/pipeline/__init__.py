"""What the notebooks share: their parameters, kept runs, results and the report."""
