"""Which dynamics stand for which problem."""

from sabounds.model.errors import InputError
from sabounds.model.stepsize import Stepsize
from sabounds.problems.base import Problem
from sabounds.problems.classes import ClassProblem
from sabounds.simulation.dynamics import Dynamics
from sabounds.simulation.members import class_member


def dynamics_of(problem: Problem | Dynamics, stepsize: Stepsize) -> Dynamics:
    if isinstance(problem, Dynamics):
        return problem
    if isinstance(problem, ClassProblem):
        return class_member(problem, stepsize)
    raise InputError(
        f"cannot simulate a {type(problem).__name__}: give a problem, as from load(FILE), or an Operator"
    )
