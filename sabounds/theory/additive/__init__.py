"""Section 2.3: sub-Gaussian noise that does not grow with the iterate."""

from sabounds.theory.additive.bounds import fixed_time, full_tail, maximal_bound
from sabounds.theory.additive.constants import constants
from sabounds.theory.additive.errata import ERRATA
from sabounds.theory.additive.supremum import maximal_supremum

THEOREMS = (maximal_bound, fixed_time, full_tail, maximal_supremum)

__all__ = ["ERRATA", "THEOREMS", "constants", "fixed_time", "full_tail", "maximal_bound", "maximal_supremum"]
