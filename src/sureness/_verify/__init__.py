"""`verify`: how good predictions are, from as few true labels as will show it."""
