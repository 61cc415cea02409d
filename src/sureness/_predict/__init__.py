"""`predict`: a saved result, applied to a file of new rows."""
