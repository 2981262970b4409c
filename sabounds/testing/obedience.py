"""Does a whole run of a user's code stay within the proved bound?"""

from fractions import Fraction

import numpy as np

from sabounds.model.errors import InputError
from sabounds.model.inputs import real, whole
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.exact import Real
from sabounds.planning.bound import bound
from sabounds.planning.plan import plan
from sabounds.planning.question import read_problem, read_source
from sabounds.problems.algorithm import KnownModel
from sabounds.problems.base import Problem
from sabounds.simulation import Operator
from sabounds.testing.outcomes import CheckFailed, Inconclusive, Passed, level_of
from sabounds.testing.seed import read_seed
from sabounds.testing.subject import Step, Subject
from sabounds.verification.statistics import FALSE_PASS, binomial_p_value, upper_limit

MAX_STEPS = 10**7
MAX_PATHS = 2**16

_LOOKS = 6


def assert_obeys_bound(
    step: Step,
    problem: Problem,
    false_alarm: Real = 1e-6,
    *,
    steps: Real | None = None,
    accuracy: Real | None = None,
    delta: Real = 0.1,
    stepsize: Stepsize | Real | None = None,
    method: str = "best",
    vectorized: bool = False,
    seed: int | None = None,
) -> Passed:
    """Fail if runs of `step` end outside the bound more often than delta allows.

    It passes once the 95% upper limit on that chance is at most delta. Give `steps` or `accuracy`.

    Parameters
    ----------
    step, false_alarm, vectorized, seed
        As for `assert_update_conforms`. For a class of problems, `step` is an `sb.Operator`.
    steps
        The length of a run, whose radius comes from `sb.bound`.
    accuracy
        The radius, whose run comes from `sb.plan`.
    delta, stepsize, method
        As for `sb.bound`. The check takes about 5 / delta paths, and more if the outcome is close.

    Raises
    ------
    CheckFailed
        An AssertionError, if an exact binomial test rejects the bound.
    Inconclusive
        If the check could not have failed, since a step that does nothing would pass; or if it is undecided.
    """
    __tracebackhide__ = True
    problem, level, seed = read_problem(problem), level_of(false_alarm), read_seed(seed)
    subject, chance = Subject(step, problem, vectorized), float(real("delta", delta, above=0, below=1))
    if read_source(method) == "paper-printed":
        raise InputError("the bounds as printed are no guarantee, so they cannot convict: use method paper")
    if (steps is None) == (accuracy is None):
        raise InputError("give exactly one of steps and accuracy")
    if not chance * MAX_PATHS > 5:
        raise InputError(f"delta needs more than {MAX_PATHS:,} paths: use 0.0001 or more")
    if accuracy is None:
        length = whole("steps", steps, at_most=MAX_STEPS)
        answer = bound(problem, steps=length, delta=delta, stepsize=stepsize, method=method).claim
    else:
        answer = plan(problem, accuracy=accuracy, delta=delta, stepsize=stepsize, method=method).claim
    rate, length, radius = answer.run.stepsize, answer.run.steps, float(min(answer.radius, Fraction(10**300)))
    if length > MAX_STEPS:
        raise InputError(f"the plan is longer than {MAX_STEPS:,} steps: ask for less accuracy, or give steps")

    known = problem if isinstance(problem, KnownModel) else step
    assert isinstance(known, KnownModel | Operator)
    start, solution, norm = known.start, known.solution, problem.error_norm
    claim = f"after {length:,} steps at the rate {rate}, the {norm} error is at most {radius:.4g}"
    if (idle := float(norm(start - solution))) > problem.start_error * (1 + 1e-9):
        raise InputError(
            f"the operator starts {idle:.6g} from its solution: raise the problem's initial_error"
        )
    if radius >= idle * (1 - 1e-9):
        raise Inconclusive(
            f"this check could not have failed: {claim}, but a step that does nothing stays at {idle:.4g}; "
            "take more steps, start farther from the solution, or use assert_update_conforms"
        )

    rates, rng, errors = rate(np.arange(length)).tolist(), np.random.default_rng(seed), np.empty(0)
    # The fewest paths that can pass, and that can fail.
    batch = (
        int(max(np.log(FALSE_PASS / _LOOKS) / np.log1p(-chance), np.log(level / _LOOKS) / np.log(chance))) + 1
    )
    if batch > MAX_PATHS:
        raise InputError(
            f"delta is so close to 1 that the check needs more than {MAX_PATHS:,} paths: lower it"
        )
    for look in range(_LOOKS):
        while errors.size < batch << look:
            ends = subject.run(start, rates, batch, rng)
            with np.errstate(over="ignore", invalid="ignore"):
                errors = np.append(errors, np.nan_to_num(norm(ends - solution), nan=np.inf, posinf=np.inf))
        failures = int((errors > radius + 1e-9 * idle).sum())
        seen = f"{failures:,} of {errors.size:,} paths ended outside it, the farthest at {errors.max():.4g}"
        if binomial_p_value(failures, errors.size, chance) <= level / _LOOKS:
            raise CheckFailed(
                f"The bound says that {claim}, except with probability {chance:g}. But {seen}.", seed
            )
        if upper_limit(failures, errors.size, FALSE_PASS / _LOOKS) <= chance:
            details = ("found", seen), ("doing nothing", f"would end at {idle:.4g}, and fail")
            return Passed(f"The step obeys the bound: {claim}.", details, seed)
    raise Inconclusive(
        f"the bound is too close to the truth to judge: {claim}, and {seen}; use another delta"
    )
