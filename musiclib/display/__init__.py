"""Figures, notation and sound."""
