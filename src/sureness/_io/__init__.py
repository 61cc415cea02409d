"""From files to a table, and from a table to the numbers that a model takes."""
