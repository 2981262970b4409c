"""Theorem B: the exact mean and a near-exact covariance of one model. Proofs: docs/proofs/rl.md."""

from sabounds.bounds.known_model.method import KnownLinear, KnownTable

METHODS = (KnownTable, KnownLinear)
