"""Sections 2.4 and 3: each application supplies a norm and constants to Theorem 2.1 or 2.3."""

from sabounds.theory.applications.errata import ERRATA
from sabounds.theory.applications.linear import linear_sa, linear_td
from sabounds.theory.applications.tabular import off_policy_td, q_learning

THEOREMS = (linear_sa, off_policy_td, linear_td, q_learning)

__all__ = ["ERRATA", "THEOREMS", "linear_sa", "linear_td", "off_policy_td", "q_learning"]
