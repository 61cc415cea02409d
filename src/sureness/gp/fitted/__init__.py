"""The search for a formula as a sum of bred terms, with every constant fitted."""
