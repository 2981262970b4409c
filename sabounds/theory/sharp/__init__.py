"""The closed forms behind the default bounds. Proofs: docs/proofs/sharp.md."""

from sabounds.theory.sharp.horizon import infinite_horizon
from sabounds.theory.sharp.tails import cubic_tail, hilbert_tail, moment_tail, sup_tail

THEOREMS = (hilbert_tail, cubic_tail, sup_tail, moment_tail, infinite_horizon)
