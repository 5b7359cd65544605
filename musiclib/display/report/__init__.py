"""The report: one page in which every piece can be looked up, seen and heard."""
