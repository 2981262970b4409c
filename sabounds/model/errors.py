"""What can go wrong. A message names the quantity, its value, the requirement and what to change."""


class SaboundsError(Exception):
    """The base of every error that sabounds raises on purpose."""


class InputError(SaboundsError, ValueError):
    """The input is malformed, out of range, ambiguous or past a stated limit."""


class ConditionError(SaboundsError):
    """A hypothesis of the theorem fails for this problem or stepsize."""


class UnreachableError(SaboundsError):
    """The hypotheses hold, but no number of steps is proved to reach the target."""
