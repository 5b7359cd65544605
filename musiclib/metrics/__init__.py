"""Answers to numbers, and splits. The reference is always the first argument."""
