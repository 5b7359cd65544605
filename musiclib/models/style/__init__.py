"""What kind of piece is this? The classifier and its composers."""
