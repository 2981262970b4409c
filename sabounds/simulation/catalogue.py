"""Which dynamics stand for which problem. A new algorithm adds its case to `_algorithm`."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from sabounds.model.errors import InputError
from sabounds.model.stepsize import Stepsize
from sabounds.problems.base import Problem
from sabounds.problems.classes import ClassProblem
from sabounds.simulation.dynamics import Compiled, Dynamics
from sabounds.simulation.members import MEMBER, class_member

_built: WeakKeyDictionary[Problem, Compiled] = WeakKeyDictionary()


def dynamics_of(problem: Problem | Dynamics, stepsize: Stepsize) -> Dynamics:
    if isinstance(problem, Dynamics):
        return problem
    if isinstance(problem, ClassProblem):
        return class_member(problem, stepsize)
    if not isinstance(problem, Problem):
        raise _unknown(problem)
    if problem not in _built:
        problem.check()
        _built[problem] = _algorithm(problem)
    return _built[problem]


def _algorithm(problem: Problem) -> Compiled:
    # Imported here because they need SciPy, which the classes do without.
    from sabounds.problems.linear import Linear
    from sabounds.problems.off_policy import OffPolicyTD
    from sabounds.problems.q_learning import KnownQLearning, ModelFreeQLearning
    from sabounds.problems.ridge import Ridge
    from sabounds.problems.td import KnownTD, ModelFreeTD
    from sabounds.simulation import hard_models, models

    def member(model: Problem, text: str) -> Compiled:
        return replace(_algorithm(model), description=MEMBER + text)

    match problem:
        case KnownQLearning():
            return models.q_learning(problem)
        case KnownTD():
            return models.td(problem)
        case OffPolicyTD():
            return models.off_policy_td(problem)
        case Linear():
            return models.linear_sa(problem)
        case Ridge():
            return models.ridge(problem)
        case ModelFreeQLearning():
            return member(*hard_models.hard_q_learning(problem))
        case ModelFreeTD():
            return member(*hard_models.hard_td(problem))
    raise _unknown(problem)


def _unknown(problem: object) -> InputError:
    return InputError(
        f"cannot simulate a {type(problem).__name__}: give a problem, as from load(FILE), or an Operator"
    )
