"""Speed beside the peers, in one run: ``make bench``, or ``python -m benchmarks read``."""
