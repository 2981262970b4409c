"""The constants of the moment bounds, for every kind of problem."""
