"""Finding repeated patterns in a piece, and distinctive patterns in a corpus."""
