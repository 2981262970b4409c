"""Frozen descriptions: norms, stepsizes, assumptions, MDPs; the error types."""
