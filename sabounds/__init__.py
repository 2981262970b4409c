"""Certified stepsizes and sample sizes for stochastic approximation.

Names are imported on first use, so that `import sabounds` and `sabounds --help` are instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    pass

_HOMES = {
    "io.mdp_file": ("load_mdp",),
    "io.problem_file": ("load",),
    "io.saved_plan": ("save", "check", "Check"),
    "model.errors": ("SaboundsError", "InputError", "ConditionError", "UnreachableError"),
    "model.mdp": ("MDP",),
    "model.norm": ("Norm",),
    "model.stepsize": ("Stepsize",),
    "planning.answers": ("Plan", "Bound"),
    "planning.bound": ("bound",),
    "planning.cone": ("envelope", "Cone"),
    "planning.plan": ("plan", "largest_stepsize"),
    "problems.base": ("Problem",),
    "problems.classes": ("Additive", "Multiplicative", "SGD"),
    "problems.inspection": ("inspect",),
    "problems.linear": ("Linear",),
    "problems.off_policy": ("OffPolicyTD",),
    "problems.q_learning": ("QLearning",),
    "problems.ridge": ("Ridge",),
    "problems.td": ("TD",),
    "simulation": ("simulate", "Simulation", "Operator"),
    "verification.calibrate": ("calibrate", "Calibration"),
    "verification.critical_moment": ("critical_moment",),
    "verification.exact_moments": ("exact_mean_square",),
    "verification.result": ("Verification",),
    "verification.side_by_side": ("verify_all",),
    "verification.tail": ("tail", "Tail"),
    "verification.verify": ("verify",),
    "theory.catalogue": ("theorem",),
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'sabounds' has no attribute {name!r}")
    return getattr(import_module(f"sabounds.{_HOME_OF[name]}"), name)
