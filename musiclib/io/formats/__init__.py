"""Reading music: a module a format, and what they share."""
