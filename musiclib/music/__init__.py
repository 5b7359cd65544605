"""The data model: pieces, corpora, bars, harmony and patterns."""
