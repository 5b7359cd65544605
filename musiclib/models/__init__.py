"""Arrays to answers: a package a question."""
