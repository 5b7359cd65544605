"""Writing music and tables: a module a format."""
