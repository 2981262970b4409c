"""Theorem A: a scalar recursion from a few constants, for any size. Proofs: docs/proofs/rl.md."""

from sabounds.bounds.model_free.method import ByVisits, MeanField

METHODS = (MeanField, ByVisits)
