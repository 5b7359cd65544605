"""Reading and writing music, tables and models: one module a format."""
