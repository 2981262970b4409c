"""Invert a bound, tune the stepsize, pick the best method."""
