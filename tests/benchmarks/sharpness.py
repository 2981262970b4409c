"""How far the plans are from the truth, and whether `verify` agrees with each, at full length.

The truth is the fewest steps at which the 99% quantile of the error is at most 0.1, for the class's hardest
known member at the best stepsize found. It is exact for P1 and simulated otherwise.
"""

import numpy as np
from measure import header, row
from scipy import optimize, special, stats

import sabounds as sb

TARGET = {"accuracy": 0.1, "delta": 0.01}


def p1_log_failure(alpha, h, steps):
    """x += a (0.9 x + N(0, I) - x) from a unit vector has a noncentral chi-square law."""
    pull, k = alpha / 10, np.arange(steps) + h
    log_kept = special.gammaln(k + 1 - pull) - special.gammaln(k + 1)
    left = np.exp(log_kept[-1] - log_kept)
    variance, mean = ((alpha * left / k) ** 2).sum(), left[0] * (1 - pull / h)
    return stats.ncx2.logsf(0.01 / variance, 10, mean**2 / variance)


def exact_truth(plan):
    def excess(steps):
        def failure(point):
            return p1_log_failure(point[0], point[0] * (1 + np.exp(point[1])), round(steps))

        return optimize.minimize(failure, [10, 1], method="Nelder-Mead", options={"maxfev": 40}).fun - np.log(
            0.01
        )

    return round(optimize.brentq(excess, plan.samples / 2, plan.samples, rtol=1e-4))


def simulated_truth(plan, *, paths, shrink=1):
    """The best of a few stepsizes around the plan's, chosen on one seed and measured on another.

    The choice is made at `shrink` times the accuracy, where that is all that time allows.
    """

    def steps_needed(rate, paths, seed, scale):
        last = int(0.75 * plan.samples / scale**2)
        marks = np.unique(np.geomspace(last / 4, last, 150).astype(int))
        run = sb.simulate(plan.problem, rate, steps=last, paths=paths, checkpoints=marks, seed=seed)
        passing = marks[np.flatnonzero(run.quantile(0.99) > 0.1 * scale).max(initial=-1) + 1 :]
        return int(passing[0]) if passing.size else np.inf

    alpha, h = float(plan.stepsize.alpha), float(plan.stepsize.h)
    pairs = {(a * alpha, max(alpha, b * h)) for a in (0.65, 0.8, 1) for b in (0.003, 0.03, 0.3)}
    rates = [sb.Stepsize(alpha=round(alpha, 3), h=round(h, 3)) for alpha, h in sorted(pairs)]
    return steps_needed(min(rates, key=lambda rate: steps_needed(rate, paths // 2, 1, shrink)), paths, 2, 1)


TRUTHS = {
    "p1": exact_truth,
    "p3": lambda plan: simulated_truth(plan, paths=65_536),
    "p4": lambda plan: simulated_truth(plan, paths=8192),
    "p5": lambda plan: simulated_truth(plan, paths=4096),
    "p2": lambda plan: simulated_truth(plan, paths=1024, shrink=4),
}


def main():
    header(
        "class",
        "the paper",
        "ours",
        "truth",
        "lower bound",
        "ours / truth",
        "ours, anytime",
        "`verify`: fixed, anytime",
    )
    for name, find_truth in TRUTHS.items():
        plan = sb.plan(problem := sb.load(f"example:{name}"), **TARGET)
        truth, paths = find_truth(plan), 512 if name == "p2" else 2048
        checks = [
            sb.verify(problem, anytime=anytime, paths=paths, budget=1e6, **TARGET)
            for anytime in (False, True)
        ]
        verdicts = ", ".join(f"{check.verdict} ({check.failures} of {check.paths})" for check in checks)
        paper = f"10^{plan.paper_log10_samples:.2f}"
        row(
            name.upper(),
            paper,
            plan.samples,
            truth,
            plan.lower_bound,
            plan.samples / truth,
            checks[1].run.steps,
            verdicts,
        )


if __name__ == "__main__":
    main()
