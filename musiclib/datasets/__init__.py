"""Named corpora, their downloads, and the synthetic generators."""
