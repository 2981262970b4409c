"""Near-sharp bounds under the paper's assumptions. Statements and proofs: docs/proofs/sharp.md."""

from sabounds.bounds.sharp.method import SharpAdditive, SharpMultiplicative

METHODS = (SharpAdditive, SharpMultiplicative)
