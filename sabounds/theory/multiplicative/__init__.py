"""Sections 2.1 and 2.2: noise of size at most sigma (1 + |x|)."""

from sabounds.theory.multiplicative.constants import constants
from sabounds.theory.multiplicative.corollaries import fixed_time, full_tail, sample_size
from sabounds.theory.multiplicative.errata import ERRATA
from sabounds.theory.multiplicative.example import example_tails, tail_limit
from sabounds.theory.multiplicative.maximal import bootstrap, log_free_bound, maximal_bound, worst_case
from sabounds.theory.multiplicative.supremum import bootstrap_supremum, maximal_supremum

THEOREMS = (
    worst_case,
    maximal_bound,
    fixed_time,
    full_tail,
    sample_size,
    log_free_bound,
    bootstrap,
    maximal_supremum,
    bootstrap_supremum,
    example_tails,
    tail_limit,
)

__all__ = [
    "ERRATA",
    "THEOREMS",
    "bootstrap",
    "bootstrap_supremum",
    "constants",
    "fixed_time",
    "log_free_bound",
    "maximal_bound",
    "maximal_supremum",
    "sample_size",
    "worst_case",
]
