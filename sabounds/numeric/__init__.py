"""Exact input, evaluation in floats, mpmath or Arb, and huge numbers as text."""
