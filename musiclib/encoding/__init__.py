"""Pieces to arrays: note viewpoints, the sixteenth-note matrix, and slots."""
