"""A checker for chains of equalities and inequalities over real numbers. See docs/proof-checker.md."""

from sabounds.proofs import axioms, rules
from sabounds.proofs.proof import ContradictionError, Proof, check
from sabounds.proofs.steps import Step
from sabounds.proofs.task import Status

__all__ = ["ContradictionError", "Proof", "Status", "Step", "axioms", "check", "rules"]
