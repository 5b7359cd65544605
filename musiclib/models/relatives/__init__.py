"""Which tunes are relatives? Alignment, the index and families."""
