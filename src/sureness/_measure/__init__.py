"""`measure` and `compare`: how many random rows reach a target."""
