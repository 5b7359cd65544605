"""What a single piece is like: its tonic, mode, form and melody."""
