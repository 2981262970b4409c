"""Does simulation agree with a plan, or with a user's own claim?"""

from concurrent.futures import Executor

from sabounds.model.errors import InputError
from sabounds.model.inputs import flag, real, whole
from sabounds.model.promise import Run
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.exact import Real
from sabounds.planning.plan import fewest_steps
from sabounds.planning.question import read_accuracy, read_problem, read_promise, read_source, read_steps
from sabounds.problems.base import Problem
from sabounds.simulation import Operator
from sabounds.verification.examination import Allowance, examine
from sabounds.verification.laboratory import Laboratory
from sabounds.verification.result import Verification


def verify(
    problem: Problem | Operator,
    *,
    accuracy: Real,
    delta: Real | None = None,
    stepsize: Stepsize | Real | None = None,
    steps: Real | None = None,
    anytime: bool = False,
    horizon: Real | None = None,
    method: str = "best",
    mean_square: bool = False,
    paths: Real | None = None,
    budget: Real | None = None,
    seed: int = 0,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
) -> Verification:
    """Simulate the plan for this target, or your own claim, and judge it with an exact test.

    The verdict is "violated" if the test rejects at level 1e-6, and "consistent" if the 95% upper limit
    on the failure probability is at most delta. Otherwise, or after a shortened run, it is "inconclusive".

    Parameters
    ----------
    problem
        Any problem; for your own claim, also an `Operator`.
    accuracy, delta, anytime, horizon, method, mean_square
        As for `plan`. Without a horizon, an anytime claim is followed to twice its steps.
    stepsize, steps
        Both together are your own claim: no theorem is used, and the run stops once the verdict is clear.
        A stepsize alone is planned for.
    paths
        By default, enough to resolve delta. For your own claim it is a ceiling.
    budget
        Seconds of simulation. A plan that does not fit is checked at as many steps as do. By default a
        plan that fits in 120 seconds runs in full, and a longer one gets 10.
    seed, threads, executor, progress
        As for `simulate`.

    Examples
    --------
    >>> import sabounds as sb
    >>> p3 = sb.load("example:p3")
    >>> sb.verify(p3, accuracy=0.1, delta=0.01, stepsize="3.2/(k+240)", steps=2500).verdict
    'violated'
    """
    source, allowance = read_source(method), Allowance.read(paths, budget)
    moment = 2 if flag("mean_square", mean_square) else None
    promise = read_promise(delta=delta, moment=moment, anytime=anytime, horizon=horizon)
    rate = None if stepsize is None else Stepsize.parse(stepsize)
    laboratory = Laboratory(problem, whole("seed", seed), threads, executor, flag("progress", progress))
    if steps is not None:
        if rate is None:
            raise InputError("steps is part of your own claim: give its stepsize too, or leave steps out")
        run = Run(rate, read_steps(steps, promise), promise)
        return examine(laboratory, run, real("accuracy", accuracy, above=0), None, allowance)
    if isinstance(problem, Operator):
        raise InputError("no theorem knows an Operator: give your own claim, with stepsize and steps")
    problem = read_problem(problem)
    claim = fewest_steps(problem, source, promise, read_accuracy(problem, accuracy), rate)
    return examine(laboratory, claim.run, claim.radius, claim, allowance)
