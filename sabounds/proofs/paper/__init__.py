"""The proofs of arXiv:2303.15740 (early version) written in the checker, and its errata recomputed."""
