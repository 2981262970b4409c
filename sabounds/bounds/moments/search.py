"""The heuristic choice of blocks, levels and lags. A poor choice is loose, never wrong."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from sabounds.bounds.moments.march import Crossing, March, Stage
from sabounds.bounds.moments.recursion import Drift, Lag, Recursion
from sabounds.model.promise import Run
from sabounds.numeric.arithmetic import Number, natural_log
from sabounds.numeric.step_sums import Block, advance, geometric_cuts

_LEVEL_TOLERANCE = 0.12
_NEGLIGIBLE_SHARE = 2e-3
_MOST_CLOSING_BLOCKS = 80


@dataclass(frozen=True)
class Grid:
    """The widths of blocks in log time: at the start, at the end, and their growth in between."""

    first: float
    last: float
    growth: float


FINEST = Grid(0.01, 0.005, 0.04)
FINE = Grid(0.06, 0.03, 0.2)
COARSE = Grid(0.3, 0.15, 0.7)


class Search:
    """Drives a `March` through a run and records its stages."""

    def __init__(self, recursion: Recursion, run: Run, grid: Grid) -> None:
        self.recursion, self.run, self.grid = recursion, run, grid
        self.march = March(recursion)
        self.stages: list[Stage] = []
        self.offset = int(1 / (recursion.slowest * recursion.gap * self.march.rate))
        if not run.stepsize.is_constant:
            self.offset = min(self.offset, int(run.stepsize.h))
        self.offset, self._lag_index = max(1, self.offset), 0
        # While the noise takes a large part of the pull, blocks stay short, so that its fall is seen.
        self._is_calm, self._short_width = False, 2 * grid.first

    def radius(self) -> Number:
        promise, march = self.run.promise, self.march
        self._walk(self._cuts())
        march.watch()
        if promise.anytime:
            self._walk_on(promise.horizon)
        return march.radius(promise.delta, for_ever=promise.anytime and promise.horizon is None)

    def _cuts(self) -> list[int]:
        grid, stop = self.grid, self.run.steps
        cuts = geometric_cuts(0, stop, self.offset, first=grid.first, last=grid.last, growth=grid.growth)
        # A lag can be used only by the blocks that start after it.
        early = {1 << (lag - 1).bit_length() for lag in self.recursion.lags if lag}
        return sorted({*cuts, *(cut for cut in early if cut < stop)})[1:]

    def _walk(self, cuts: Iterable[int]) -> None:
        march, can_fall = self.march, not self.run.stepsize.is_constant
        for cut in cuts:
            while march.time < cut:
                stop = cut
                if can_fall and not self._is_calm:
                    stop = min(cut, advance(march.time, self.offset, self._short_width))
                    self._short_width *= 1 + self.grid.growth / 5 * (stop < cut)
                self._cross(stop)

    def _walk_on(self, horizon: int | None) -> None:
        """Past the first time covered: to the horizon, or until all that remains is negligible."""
        march, order = self.march, self.recursion.order
        width, blocks = float(12 * self.grid.last / max(4, order)), 0
        # A high order starts with narrow blocks, so it takes more of them to get as far.
        most = _MOST_CLOSING_BLOCKS + 4 * natural_log(order)
        while march.reach is not None and march.time != horizon:
            negligible = march.reach * (1 + _NEGLIGIBLE_SHARE / order)
            cut = advance(march.time, self.offset, width)
            self._walk([cut if horizon is None else min(cut, horizon)])
            is_fading = march.reach is not None and march.reach <= negligible
            width, blocks = width * (2 if is_fading else 1 + 2 * self.grid.growth), blocks + 1
            if horizon is None and (is_fading or blocks > most):
                final = march.final_reach()
                if blocks > most or (final is not None and final <= negligible):
                    return
        if horizon is not None and march.time < horizon:
            self._cross(horizon)

    def _cross(self, stop: int) -> None:
        """One block, at a level close to the value that Z has at its end."""
        march, recursion = self.march, self.recursion
        block = recursion.rates.block(march.time, stop)
        start = natural_log(march.square) / 2 if march.square is not None else 0.0
        decayed = start - float(min(recursion.slowest * recursion.gap * block.total[1], 10**6))
        added = min(block.last / (2 * recursion.gap), recursion.slowest * block.squares[0] / 2)
        noise = natural_log(recursion.least_noise * added) / 2
        low = max(decayed, noise, -march.log_range)
        best = self._try(block, low)
        high = min(best[0], max(start, noise + 4))
        while high - low > _LEVEL_TOLERANCE and best[0] - low > _LEVEL_TOLERANCE:
            middle = (low + high) / 2
            trial = self._try(block, middle)
            best = trial if trial[0] < best[0] else best
            low, high = (middle, min(high, trial[0])) if trial[0] > middle + 1e-9 else (low, middle)
        _, log_level, lag, crossing = best
        self._is_calm = crossing is not None and crossing.drift.square < crossing.drift.pull / 4
        self.stages.append(Stage(stop, log_level, lag))
        march.advance(block, crossing)

    def _try(self, block: Block, log_level: float) -> tuple[float, float, Lag, Crossing | None]:
        level = self.march.level(log_level)
        drift = self._least_drift(level)
        crossing = self.march.crossing(block, level, drift)
        log_end = math.inf if crossing is None else natural_log(crossing.end) / 2
        return log_end, log_level, self.recursion.lags[self._lag_index], crossing

    def _least_drift(self, level: Number) -> Drift | None:
        """Moves from the last lag to a neighbour for as long as that lowers the noise."""
        march, lags = self.march, self.recursion.lags

        def scored(index: int) -> tuple[Number, Drift | None]:
            drift = self.recursion.drift(march.time, march.rate, level, lags[index])
            return math.inf if drift is None else drift.gain(level), drift

        begin = self._lag_index
        gain, best = scored(begin)
        # The first lag stands apart from the others, so from there they are all tried.
        is_lost = best is None or begin == 0
        for indices in (range(begin + 1, len(lags)), range(begin - 1, -1, -1)):
            for index in indices:
                trial, drift = scored(index)
                if trial < gain:
                    gain, best, self._lag_index = trial, drift, index
                elif not is_lost:
                    break
        return best
