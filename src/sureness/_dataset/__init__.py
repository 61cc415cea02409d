"""The result of a campaign for a data set whose labels are guaranteed."""
