"""The checks and the canonical form that every source of an MDP goes through."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sabounds.model.errors import InputError
from sabounds.model.mdp import MDP, TERMINATES, Floats

MAX_STATES = 10_000_000
MAX_PAIRS = 50_000_000
MAX_TRANSITIONS = 500_000_000
MAX_REWARD = 1e100
"""Squares of values must stay within the range of a double."""
LEAST_SCALE = 1e-50

_SUM_KEPT = 2.0**-48
_SUM_ROUNDED = 1e-5
_SUM_ROUNDED_BY_HAND = 5e-3


def check_size(*, states: int = 1, pairs: int = 1, transitions: int = 1) -> None:
    """Refuse an MDP that is empty or past the limits. Call it before allocating."""
    for name, size, limit in (
        ("states", states, MAX_STATES),
        ("state-action pairs", pairs, MAX_PAIRS),
        ("transitions", transitions, MAX_TRANSITIONS),
    ):
        if size < 1:
            raise InputError(f"the MDP has no {name}")
        if size > limit:
            raise InputError(
                f"the MDP has {size:,} {name}, above the limit of {limit:,}: describe it by its sizes instead"
            )


def require_workable_scale(name: str, largest: float) -> None:
    """Powers of smaller numbers vanish in a double, and noise would then pass for none."""
    if 0 < largest < LEAST_SCALE:
        raise InputError(
            f"the largest entry of {name} is {largest:g} in size, but must be 0 or at least {LEAST_SCALE:g}: "
            "change the units"
        )


def float_array(name: str, values: Any) -> Floats:
    """`values` as doubles, without a copy if they are doubles already."""
    return number_array(name, values).astype(np.float64, copy=False)


def number_array(name: str, values: Any) -> NDArray[Any]:
    """`values` as an array of truth values, integers or floats."""
    try:
        array = np.asarray(values)
        if array.dtype == object:
            array = np.array(array.tolist(), dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be a rectangular array of real numbers") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype.name}")
    return array


def normalised(probability: Floats, row_start: NDArray[Any], row_name: Callable[[int], str]) -> Floats:
    """Non-empty runs of probabilities, each scaled to sum to 1; the same array if they all do already.

    A row may be off by rounding: by 1e-5, or by what its entries' three or more decimals explain.
    """
    if not (probability.min() >= 0 and probability.max() < np.inf):
        place = int(np.argmin((probability >= 0) & (probability < np.inf)))
        row = int(np.searchsorted(row_start, place, side="right")) - 1
        raise InputError(f"{row_name(row)} has the probability {probability[place]}: it must be in [0, 1]")
    with np.errstate(over="ignore"):
        sums = np.add.reduceat(probability, row_start[:-1])
    gap = np.abs(sums - 1)
    if gap.max() <= _SUM_KEPT:
        return probability
    for row in map(int, np.flatnonzero(gap > _SUM_ROUNDED)):
        if not _is_rounding(probability[row_start[row] : row_start[row + 1]], gap[row]):
            raise InputError(f"the probabilities of {row_name(row)} sum to {sums[row]:.10g}, not 1")
    divisor = np.repeat(np.where(gap > _SUM_KEPT, sums, 1), np.diff(row_start))
    return np.divide(probability, divisor, out=divisor)


def _is_rounding(row: Floats, gap: float) -> bool:
    """Whether rounding each entry to its decimals explains the gap: 0.333 thrice, but not 0.999 alone."""
    if gap > _SUM_ROUNDED_BY_HAND:
        return False
    for decimals in range(3, 9):
        if np.array_equal(row.round(decimals), row):
            return bool(round(2 * gap * 10**decimals) < np.count_nonzero(row))
    return False


def checked(draft: MDP, start: ArrayLike | None, origin: Callable[[int], str] | None) -> MDP:
    """`draft` with its numbers checked, its rows renormalised, and one reward per pair if that is enough.

    `origin` says where the source holds a pair, for messages.
    """
    check_size(states=draft.states, pairs=draft.pairs)
    if (idle := np.flatnonzero(np.diff(draft.pair_start) == 0)).size:
        raise InputError(
            f"{draft.state_name(idle[0])} has no action: give it transitions, or, if episodes end there, "
            "mark the transitions into it as terminating (a done column, or next state -1)"
        )

    def row_name(pair: int) -> str:
        return draft.pair_name(pair) + ("" if origin is None else f" ({origin(pair)})")

    if (empty := np.flatnonzero(np.diff(draft.outcome_start) == 0)).size:
        raise InputError(f"the probabilities of {row_name(empty[0])} sum to 0, not 1")
    check_size(transitions=draft.outcomes)
    probability = normalised(draft.probability, draft.outcome_start, row_name)
    reward = low = high = draft.reward
    if not draft.reward_by_pair:
        low = np.minimum.reduceat(reward, draft.outcome_start[:-1])
        high = np.maximum.reduceat(reward, draft.outcome_start[:-1])
    for extreme in (low, high):
        if (bad := np.flatnonzero(~(np.abs(extreme) <= MAX_REWARD))).size:
            raise InputError(
                f"{row_name(bad[0])} has the reward {extreme[bad[0]]}: "
                f"rewards must be finite, and at most {MAX_REWARD:g} in size"
            )
    require_workable_scale("the rewards", max(-low.min(), high.max()))
    if np.array_equal(low, high):
        reward = low + 0.0  # A copy, and -0.0 becomes 0.0.
    return replace(draft, probability=probability, reward=reward, start=_start(start, draft.states))


def _start(start: ArrayLike | None, states: int) -> Floats | None:
    if start is None:
        return None
    weights = float_array("the start distribution", start)
    if weights.shape != (states,):
        raise InputError(f"the start distribution has shape {weights.shape}, but there are {states} states")
    return normalised(weights.copy(), np.array([0, states]), lambda _: "the start distribution")


def from_outcomes(
    *,
    state: NDArray[Any],
    action: NDArray[Any],
    next_state: NDArray[Any],
    probability: Floats,
    reward: Floats,
    state_labels: NDArray[Any],
    action_labels: NDArray[Any],
    start: ArrayLike | None = None,
    lines: NDArray[Any] | None = None,
) -> MDP:
    """An MDP from one entry per outcome, in any order. States and actions are indices into their labels.

    Equal outcomes are merged and impossible ones dropped. `lines` are their places in a file, for messages.
    """
    states = len(state_labels)
    check_size(states=states, transitions=len(state))
    for name, index, least, size in (
        ("state", state, 0, states),
        ("action", action, 0, len(action_labels)),
        ("next state", next_state, TERMINATES, states),
    ):
        if (bad := index[(index < least) | (index >= size)]).size:
            raise InputError(f"{name} {bad[0]} is out of range: it must be from {least} to {size - 1}")
    key = state.astype(np.int64) * len(action_labels) + action
    order = np.lexsort((reward, next_state, key))
    key, next_state, probability, reward = key[order], next_state[order], probability[order], reward[order]
    pair_key = key[np.append(True, key[1:] != key[:-1])]
    differs = (key[1:] != key[:-1]) | (next_state[1:] != next_state[:-1]) | (reward[1:] != reward[:-1])
    # An invalid probability stays apart, so that merging cannot hide it from the checks.
    invalid = ~((probability >= 0) & (probability <= 2))
    first = np.flatnonzero(np.append(True, differs | invalid[1:] | invalid[:-1]))
    probability = np.add.reduceat(probability, first)
    first, probability = first[probability != 0], probability[probability != 0]
    pair_state, pair_action = np.divmod(pair_key, len(action_labels))
    draft = MDP(
        pair_start=np.searchsorted(pair_state, np.arange(states + 1)).astype(np.int32),
        pair_action=pair_action.astype(np.int32),
        outcome_start=np.append(np.searchsorted(key[first], pair_key), len(first)).astype(np.int32),
        listed_next_state=next_state[first].astype(np.int32),
        probability=probability,
        reward=reward[first],
        state_labels=state_labels,
        action_labels=action_labels,
        source_states=states,
    )
    if lines is None:
        return checked(draft, start, None)
    return checked(draft, start, lambda pair: f"from line {lines[order[key == pair_key[pair]]].min()}")
