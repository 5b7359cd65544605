"""Model and corpus files, and writing any file whole or not at all."""
