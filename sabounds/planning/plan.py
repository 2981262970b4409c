"""Which learning rate, and how many steps."""

from fractions import Fraction

from sabounds.bounds.lower import fewest_possible
from sabounds.model.errors import ConditionError, UnreachableError
from sabounds.model.inputs import flag
from sabounds.model.promise import Promise, Run
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.exact import Real
from sabounds.numeric.text import short_text
from sabounds.planning.answers import Comparison, Plan
from sabounds.planning.candidates import almost_sure, candidates
from sabounds.planning.claim import Claim, replays
from sabounds.planning.constant_rate import largest_rate
from sabounds.planning.fewest_steps import Race
from sabounds.planning.question import (
    Source,
    read_accuracy,
    read_problem,
    read_promise,
    read_source,
    read_steps,
)
from sabounds.planning.sensitivity import elasticities
from sabounds.problems.base import Problem
from sabounds.problems.classes import ClassProblem

_TRY_CALIBRATE = (
    "A proved answer for one model can be many times what it needs: `calibrate` finds the fewest steps by "
    "simulation, with a statistical guarantee."
)


def plan(
    problem: Problem,
    *,
    accuracy: Real,
    delta: Real | None = None,
    anytime: bool = False,
    horizon: Real | None = None,
    stepsize: Stepsize | Real | None = None,
    method: str = "best",
    mean_square: bool = False,
) -> Plan:
    """A learning rate and a number of steps after which the error is at most `accuracy`.

    Parameters
    ----------
    accuracy
        The error to reach, not squared, in the problem's norm.
    delta
        The probability of missing it.
    anytime, horizon
        Keep the error there at all later steps at once: for ever, or up to the step `horizon`.
    stepsize
        Your own learning rate, such as 0.01 or "10/(k+17)". By default it is tuned.
    method
        "best", "paper" (its theorems, corrected) or "paper-printed" (never a guarantee).
    mean_square
        In place of `delta`: reach E error^2 <= accuracy^2.

    Raises
    ------
    InputError, ConditionError, UnreachableError
        For bad input, an unmet hypothesis, and a target that no number of steps is proved to reach.

    Examples
    --------
    >>> import sabounds as sb
    >>> answer = sb.plan(sb.load("example:p3"), accuracy=0.1, delta=0.01)
    >>> answer.guarantee, answer.samples < 8300
    ('certified', True)
    """
    problem, source = read_problem(problem), read_source(method)
    moment = 2 if flag("mean_square", mean_square) else None
    promise = read_promise(delta=delta, moment=moment, anytime=anytime, horizon=horizon)
    rate = None if stepsize is None else Stepsize.parse(stepsize)
    claim = fewest_steps(problem, source, promise, read_accuracy(problem, accuracy), rate)
    return _with_comparisons(problem, source, claim, rate)


def largest_stepsize(
    problem: Problem,
    *,
    accuracy: Real,
    delta: Real | None = None,
    steps: Real | None = None,
    horizon: Real | None = None,
    mean_square: bool = False,
) -> Plan:
    """The largest constant learning rate that reaches `accuracy`, as a plan.

    With `steps`, the rate must get there within that many. Without, its noise floor lies just under the
    accuracy, so a slightly smaller rate needs fewer steps. The other parameters are those of `plan`.
    """
    problem = read_problem(problem)
    moment = 2 if flag("mean_square", mean_square) else None
    promise = read_promise(delta=delta, moment=moment, horizon=horizon)
    target, budget = read_accuracy(problem, accuracy), None if steps is None else read_steps(steps, promise)
    methods = candidates(problem, "best", promise)
    rate = largest_rate(methods, promise, target, budget)
    if rate is None:
        remedy = "ask for a larger accuracy" if budget is None else "allow more steps"
        raise UnreachableError(f"no constant rate is proved to reach accuracy {short_text(target)}: {remedy}")
    race = Race(promise, target, first_guess=budget)
    race.enter(methods, rate)
    return _with_comparisons(problem, "best", race.winner(methods, rate), rate)


def fewest_steps(
    problem: Problem, source: Source, promise: Promise, accuracy: Fraction, stepsize: Stepsize | None
) -> Claim:
    """The claim behind a plan, without the comparisons."""
    methods = candidates(problem, source, promise)
    sure = almost_sure(problem, source)
    idle = Run(stepsize or sure.proposals(promise, accuracy, None)[0].stepsize, 0, promise)
    if replays(sure, idle, accuracy, {}):
        return Claim(sure, idle, accuracy, sure.estimate(idle))
    race = Race(promise, accuracy)
    race.enter(methods, stepsize)
    return race.winner(methods, stepsize)


def _with_comparisons(problem: Problem, source: Source, claim: Claim, stepsize: Stepsize | None) -> Plan:
    promise, accuracy = claim.run.promise, claim.radius
    if claim.run.steps == 0:
        return Plan(problem, claim)
    try:
        theirs = claim if source == "paper" else fewest_steps(problem, "paper", promise, accuracy, stepsize)
        paper = Comparison(theirs.run.steps, theirs.estimate.source)
    except (ConditionError, UnreachableError) as error:
        paper = Comparison(None, str(error).removesuffix(": use method best"))
    can_calibrate = source == "best" and problem.covers == "model" and promise.delta and not promise.anytime
    return Plan(
        problem,
        claim,
        lower=_lower_bound(problem, promise, accuracy),
        paper=paper,
        sensitivity=elasticities(problem, claim) if source == "best" else {},
        advice=(_TRY_CALIBRATE,) if can_calibrate else (),
    )


def _lower_bound(problem: Problem, promise: Promise, accuracy: Fraction) -> Comparison | None:
    if not isinstance(problem, ClassProblem) or problem.is_widened or promise.delta is None:
        return None
    steps = fewest_possible(problem.view.assumptions, accuracy, promise.delta)
    return Comparison(steps, "no learning rate needs fewer on every such problem") if steps else None
