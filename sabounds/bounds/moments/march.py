"""A recursion carried across blocks of steps, and the radii that follow from it.

Nothing here searches: a `Stage` holds the free choices for one block, and any stages give a valid bound.
Proofs: Lemma 3 and Theorem 5 of docs/proofs/mean-square.md.
"""

from fractions import Fraction
from typing import NamedTuple

from sabounds.bounds.moments.recursion import Drift, Lag, Recursion
from sabounds.model.errors import UnreachableError
from sabounds.numeric.arithmetic import FLOAT, Number
from sabounds.numeric.exact import MAX_EXPONENT
from sabounds.numeric.step_sums import Block

_LONGEST_DECAY = 10**6


class Stage(NamedTuple):
    """A block that ends at `time`, in which Z is kept at or above exp(log_level)."""

    time: int
    log_level: float
    lag: Lag


class Crossing(NamedTuple):
    """Bounds on V at the end of a block and throughout it, and the inequality behind them."""

    end: Number
    peak: Number
    drift: Drift


class March:
    """V at `time`; None while no bound is known. After `watch`, it also bounds the chance of an excursion."""

    def __init__(self, recursion: Recursion) -> None:
        given, arithmetic = recursion.given, recursion.arithmetic
        number = arithmetic.number
        self.recursion, self.arithmetic = recursion, arithmetic
        self.log_range = 300 if arithmetic is FLOAT else 2 * MAX_EXPONENT
        self.time, self.rate, self.elapsed = 0, recursion.rates.at(0), number(0)
        self._start, self._growth = number(given.initial_error), number(given.growth)
        self._cap = None if given.cap is None else number(given.cap)
        self.square: Number | None = recursion.restart(self._start, self.rate) ** 2
        self.reach: Number | None = None
        """Since `watch`, a component of z has exceeded R with probability at most (reach / R)^p."""
        self._watched_rate: Number | None = None

    def sure(self) -> Number | None:
        """A bound on the error so far that holds on every path, unless it is beyond all use."""
        exponent = self._growth * self.elapsed
        if not exponent < self.log_range / 2:
            return self._cap
        grown = (self._start + self.recursion.step[0] * self.elapsed) * self.arithmetic.exp(exponent)
        return grown if self._cap is None else self.arithmetic.minimum(grown, self._cap)

    def level(self, log_level: float) -> Number:
        return self.arithmetic.exp(self.arithmetic.number(log_level))

    def crossing(self, block: Block, level: Number, drift: Drift | None) -> Crossing | None:
        """What the next block does to V."""
        if drift is None or self.square is None:
            return None
        arithmetic, fastest = self.arithmetic, self.recursion.fastest
        floor = level * level
        square = arithmetic.maximum(self.square, floor)
        net, push = drift.linearised(level)
        if not net > 0:
            exponent = fastest * arithmetic.maximum(-net, arithmetic.number(0)) * block.total[1]
            if not exponent < self.log_range:
                return None
            end = (square + fastest * push * block.total[1]) * arithmetic.exp(exponent)
            return Crossing(end, end, drift)
        target, decay = push / net, self._decay(net * block.total[0])
        falling = arithmetic.exp(-decay) * square - arithmetic.expm1(-decay) * target
        # A weighted mean, since a long block would multiply the width of a difference.
        weight = arithmetic.minimum(arithmetic.number(1), fastest * net * block.total[1])
        rising = (1 - weight) * square + weight * target
        end = arithmetic.maximum(falling, rising)
        peak = arithmetic.maximum(square, end)
        if (tracked := self._tracked(block, square, drift.pull, net, push)) is not None:
            end = arithmetic.minimum(end, tracked)
        return Crossing(arithmetic.maximum(floor, end), peak, drift)

    def _decay(self, pulled: Number) -> Number:
        return self.arithmetic.minimum(
            self.recursion.slowest * pulled, self.arithmetic.number(_LONGEST_DECAY)
        )

    def _tracked(
        self, block: Block, square: Number, pull: Number, net: Number, push: Number
    ) -> Number | None:
        """V at the end of the block, measured from a target that falls with the rate."""
        recursion, arithmetic = self.recursion, self.arithmetic
        if block.is_flat or not recursion.falls_with_rate:
            return None
        spare = net - recursion.fall(self.time, self.rate) / recursion.slowest
        # Far below the target, the difference at the end would lose its digits.
        if not (100 * spare * square > push and 100 * spare > net):
            return None
        target, zero = push / spare, arithmetic.number(0)
        pulled = net * block.total[0] + (pull - net) * (block.total[0] - block.squares[1] / self.rate)
        above = arithmetic.maximum(square - target, zero) * arithmetic.exp(-self._decay(pulled))
        kept = arithmetic.exp(-block.decay(recursion.fastest * net)[1]) if square < target else zero
        return target * block.last / self.rate + above - (target - square) * kept

    def follow(self, stage: Stage) -> None:
        if not stage.time > self.time:
            raise ValueError("the stages must move forward")
        level = self.level(stage.log_level)
        drift = self.recursion.drift(self.time, self.rate, level, stage.lag)
        block = self.recursion.rates.block(self.time, stage.time)
        self.advance(block, self.crossing(block, level, drift))

    def advance(self, block: Block, crossing: Crossing | None) -> None:
        if self.reach is not None:
            self.reach = crossing and self._reach_with(crossing.drift, crossing.peak, block.total[1])
        self.time += block.count
        self.rate, self.elapsed = self.recursion.rates.at(self.time), self.elapsed + block.total[1]
        square = crossing and crossing.end
        if (sure := self.sure()) is not None:
            restart = self.recursion.restart(sure, self.rate) ** 2
            square = restart if square is None else self.arithmetic.minimum(square, restart)
        self.square = square

    def watch(self) -> None:
        """From now on, count every time at which the error could leave the radius."""
        self._watched_rate = self.rate
        self.reach = None if self.square is None else self.arithmetic.sqrt(self.square)

    def _reach_with(self, drift: Drift, peak: Number, total: Number) -> Number:
        """The reach after more steps, whose rates sum to `total`, while V <= peak."""
        recursion, arithmetic, order = self.recursion, self.arithmetic, self.recursion.order
        assert self.reach is not None
        root = arithmetic.sqrt(peak)
        rise = recursion.fastest * (recursion.feedback + drift.gain(root) / 2)
        size = arithmetic.maximum(root * (1 + self.rate * rise), self.reach)
        if not self.reach > 0:
            return size * arithmetic.power(1 + order * rise * total, 1 / order)
        earlier, added = (
            arithmetic.exp(order * arithmetic.log(part / size))
            for part in (self.reach, root * (1 + self.rate * rise))
        )
        return size * arithmetic.power(earlier + added * order * rise * total, 1 / order)

    def final_reach(self) -> Number | None:
        """The reach after all later steps; None if none is proved from here."""
        recursion, arithmetic, rates = self.recursion, self.arithmetic, self.recursion.rates
        if self.square is None or self.reach is None or not (recursion.falls_with_rate and self.square > 0):
            return None
        level = arithmetic.sqrt(self.square)
        if (drift := recursion.drift(self.time, self.rate, level, None)) is None:
            return None
        net, push = drift.linearised(level)
        if not net > 0:
            return None
        clock = arithmetic.number(self.time) + rates.h
        power = arithmetic.minimum(rates.z, recursion.slowest * self.rate * clock * net / 2)
        surplus = rates.z - 1 + power * recursion.order / 2
        if not surplus > 0:
            return None
        square = arithmetic.maximum(self.square, 2 * push / net)
        return self._reach_with(drift, square, self.rate * (1 + clock / surplus))

    def radius(self, delta: Fraction | None, *, for_ever: bool = False) -> Number:
        """The bound since `watch`: on the L^p norm if `delta` is None, else with probability 1 - delta."""
        if self._watched_rate is None:
            raise ValueError("no stage ends at the step in question")
        arithmetic, proved = self.arithmetic, None
        if (root := self.final_reach() if for_ever else self.reach) is not None:
            if delta is not None:
                root = root * arithmetic.exp(-arithmetic.log(arithmetic.number(delta)) / self.recursion.order)
            proved = self.recursion.error(root, self._watched_rate)
        sure = self._cap if for_ever else self.sure()
        if proved is not None:
            return proved if sure is None else arithmetic.minimum(proved, sure)
        if sure is None:
            raise UnreachableError(
                "the noise outweighs the contraction at this learning rate, so no finite bound is "
                "proved: use a smaller rate, or leave it out to have it tuned"
            )
        return sure
