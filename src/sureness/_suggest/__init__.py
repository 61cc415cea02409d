"""`suggest`: which rows to label next, and when to stop."""
