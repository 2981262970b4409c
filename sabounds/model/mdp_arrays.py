"""MDPs from arrays. Each layout is first seen as a matrix with one row per pair and one column per state."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from sabounds.model.errors import InputError
from sabounds.model.inputs import choice
from sabounds.model.mdp import BLOCK_OUTCOMES, MDP, Floats
from sabounds.model.mdp_assembly import check_size, checked, float_array, from_outcomes, number_array

DENSE_FROM = 1 << 24
"""Above this many entries, an array that is mostly non-zero keeps its layout and needs no indices."""

_ASK_FOR_AXES = (
    'give axes="sas" (state first, as in QuantEcon) or axes="ass" (action first, as in pymdptoolbox)'
)


@dataclass(frozen=True)
class _Rows:
    """`matrix` has one row per pair. `shape` is that of the user's array."""

    matrix: Any
    state: NDArray[Any]
    action: NDArray[Any]
    shape: tuple[int, ...]

    def name(self, row: int) -> str:
        return f"row {row if len(self.shape) == 2 else list(divmod(int(row), self.shape[1]))} of transitions"


def from_arrays(
    transitions: Any,
    rewards: Any,
    axes: str | None,
    s_indices: ArrayLike | None,
    a_indices: ArrayLike | None,
    start: ArrayLike | None,
) -> MDP:
    order = None if axes is None else choice("axes", axes, ("sas", "ass"))
    if _is_sparse_list(transitions):
        if order == "sas":
            raise InputError('a list of sparse matrices holds one per action: leave axes out, or give "ass"')
        order = "ass"
    matrix, shape = _as_matrix("transitions", transitions)
    if s_indices is not None or a_indices is not None:
        rows = _Rows(
            matrix, _index("s_indices", s_indices, matrix), _index("a_indices", a_indices, matrix), shape
        )
    elif _is_table(matrix, shape, rewards, order):
        return _from_table(matrix, float_array("rewards", rewards), order, start)
    else:
        rows = _product_rows(matrix, shape, order)
    row_rewards = _row_rewards(rewards, rows, listed=s_indices is not None)
    kept = _available(rows, row_rewards)
    return checked(_draft(rows, row_rewards, kept), start, lambda pair: rows.name(kept[pair]))


def _is_sparse_list(values: Any) -> bool:
    listed = isinstance(values, list | tuple) or (getattr(values, "dtype", None) == "O" and values.ndim == 1)
    return listed and any(sparse.issparse(part) for part in values)


def _as_matrix(name: str, values: Any) -> tuple[Any, tuple[int, ...]]:
    """`values` with its leading axes merged, and its own shape."""
    if _is_sparse_list(values):
        parts = [_as_matrix(name, part) for part in values]
        if len({shape for _, shape in parts}) > 1 or len(parts[0][1]) != 2:
            raise InputError(f"the matrices of {name} must all have the shape (states, states)")
        stacked = sparse.vstack([sparse.csr_array(part) for part, _ in parts], format="csr")
        return stacked, (len(parts), *parts[0][1])
    array = values if sparse.issparse(values) else number_array(name, values)
    if array.ndim not in (2, 3) or 0 in array.shape:
        raise InputError(f"{name} has shape {array.shape}, but must have two or three axes, none empty")
    rows = int(np.prod(array.shape[:-1]))
    check_size(states=array.shape[-1], pairs=rows, transitions=max(1, array.size))
    matrix = array.reshape((rows, array.shape[-1]))
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(matrix)
        number_array(name, matrix.data)
    return matrix, array.shape


def _index(name: str, values: ArrayLike | None, matrix: Any) -> NDArray[Any]:
    index = number_array(name, [] if values is None else values)
    if index.shape != matrix.shape[:1] or index.dtype.kind not in "iu" or index.min() < 0:
        raise InputError(f"{name} must hold one integer from 0 up for each of the {matrix.shape[0]} rows")
    if name == "s_indices" and index.max() >= matrix.shape[1]:
        raise InputError(f"s_indices holds {index.max()}, but transitions has {matrix.shape[1]} states")
    return index.astype(np.int64)


def _is_table(matrix: Any, shape: tuple[int, ...], rewards: Any, order: str | None) -> bool:
    if (
        len(shape) != 2
        or sparse.issparse(matrix)
        or matrix.dtype.kind not in "iu"
        or sparse.issparse(rewards)
    ):
        return False
    if shape[0] != shape[1] or matrix.min() < 0 or (matrix.sum(axis=1) != 1).any():
        return True
    if number_array("rewards", rewards).shape != shape:
        return False
    if order is None and shape != (1, 1):
        raise InputError(
            "transitions may be a table of next states or one action's probabilities: "
            'give axes="sas" for a table, or floats for probabilities'
        )
    return shape != (1, 1)


def _from_table(table: NDArray[Any], rewards: Floats, order: str | None, start: ArrayLike | None) -> MDP:
    if order == "ass":
        table, rewards = table.T, rewards.T if rewards.shape == table.shape else rewards
    elif order is None and len(table) <= table.max() < table.shape[1]:
        raise InputError(
            f"the table of next states has {len(table)} rows but names state {table.max()}: "
            'if its rows are actions, give axes="ass"'
        )
    if rewards.shape == table.shape[:1]:
        rewards = np.broadcast_to(rewards[:, None], table.shape)
    if rewards.shape != table.shape:
        raise InputError(f"rewards has shape {rewards.shape}, but the table of next states {table.shape}")
    state, action = np.nonzero(rewards != -np.inf)
    return from_outcomes(
        state=state,
        action=action,
        next_state=table[state, action],
        probability=np.ones(len(state)),
        reward=rewards[state, action],
        state_labels=np.arange(table.shape[0]),
        action_labels=np.arange(table.shape[1]),
        start=start,
    )


def _product_rows(matrix: Any, shape: tuple[int, ...], order: str | None) -> _Rows:
    """Every state has every action, in the one order that fits the shape."""
    rows, states = matrix.shape
    if len(shape) == 3:
        fits = [name for name, size in (("sas", shape[0]), ("ass", shape[1])) if size == states]
    else:
        fits = ["sas", "ass"] if rows % states == 0 else []
    if not fits:
        raise InputError(
            f"transitions has shape {shape}, but must be (states, actions, states), "
            "(actions, states, states), an integer table of next states, "
            "or one row per pair with s_indices and a_indices"
        )
    if order is not None and order not in fits:
        raise InputError(f'transitions has shape {shape}, which fits axes="{fits[0]}", not "{order}"')
    if order is None and len(fits) == 2 and 1 < states < rows:
        raise InputError(f"the axis order of transitions, of shape {shape}, is ambiguous: {_ASK_FOR_AXES}")
    if (order or fits[0]) == "sas":
        state, action = np.divmod(np.arange(rows), rows // states)
    else:
        action, state = np.divmod(np.arange(rows), states)
    return _Rows(matrix, state, action, shape)


def _row_rewards(rewards: Any, rows: _Rows, *, listed: bool) -> Any:
    """One reward per row, or a matrix like `rows.matrix`."""
    count, states = rows.matrix.shape
    actions = int(rows.action.max()) + 1
    if _is_sparse_list(rewards):
        given, shape = _as_matrix("rewards", rewards)
    else:
        given = rewards if sparse.issparse(rewards) else number_array("rewards", rewards)
        shape = given.shape
    if shape == rows.shape and (listed or shape != (states, actions)):
        return _as_matrix("rewards", given)[0]
    by_pair = ((count,), (count, 1), (states,), (states, 1), (states, actions), (actions, states))
    if shape not in by_pair:
        raise InputError(
            f"rewards has shape {shape}, but must be ({states}, {actions}), ({states},), ({count},) "
            f"or {rows.shape}"
        )
    given = float_array("rewards", given.toarray() if sparse.issparse(given) else given)
    if shape in by_pair[:2]:
        return given.ravel()
    if shape in by_pair[2:4]:
        return given.ravel()[rows.state]
    return (given if shape == (states, actions) else given.T)[rows.state, rows.action]


def _available(rows: _Rows, rewards: Any) -> NDArray[Any]:
    """The rows whose reward is not -inf, by state and action."""
    best = rewards if rewards.ndim == 1 else rewards.max(axis=1)
    kept = np.lexsort((rows.action, rows.state))
    kept = kept[(best.toarray().ravel() if sparse.issparse(best) else best)[kept] != -np.inf]
    check_size(pairs=len(kept))
    return kept


def _draft(rows: _Rows, rewards: Any, kept: NDArray[Any]) -> MDP:
    states = rows.matrix.shape[1]
    state, action = rows.state[kept], rows.action[kept]
    if (twice := np.flatnonzero((np.diff(state) == 0) & (np.diff(action) == 0))).size:
        raise InputError(f"state {state[twice[0]]}, action {action[twice[0]]} has two rows: keep one")
    outcome_start, next_state, probability = _outcomes(rows.matrix, kept)
    if rewards.ndim == 1:
        reward = rewards[kept]
    elif next_state is None:
        reward = _flat_rows(rewards.toarray() if sparse.issparse(rewards) else rewards, kept)
    else:
        reward = rewards[np.repeat(kept, np.diff(outcome_start)), next_state] if len(next_state) else []
    action_labels = np.unique(rows.action)
    return MDP(
        pair_start=np.searchsorted(state, np.arange(states + 1)).astype(np.int32),
        pair_action=np.searchsorted(action_labels, action).astype(np.int32),
        outcome_start=outcome_start.astype(np.int32),
        listed_next_state=next_state,
        probability=probability,
        reward=float_array("rewards", reward),
        state_labels=np.arange(states),
        action_labels=action_labels,
        source_states=states,
    )


def _outcomes(matrix: Any, kept: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.int32] | None, Floats]:
    """The rows `kept` as first outcomes, next states (None in the dense layout) and probabilities."""
    if sparse.issparse(matrix):
        chosen = matrix[kept].astype(np.float64, copy=False)
        chosen.sum_duplicates()
        chosen.eliminate_zeros()
        return chosen.indptr, chosen.indices.astype(np.int32, copy=False), chosen.data
    states = matrix.shape[1]
    step = max(1, BLOCK_OUTCOMES // states)
    runs = [slice(first, min(first + step, len(kept))) for first in range(0, len(kept), step)]
    counts = np.concatenate([np.count_nonzero(matrix[kept[run]], axis=1) for run in runs])
    starts = np.append(0, np.cumsum(counts))
    if DENSE_FROM < len(kept) * states < 2 * starts[-1]:
        return np.arange(len(kept) + 1) * states, None, _flat_rows(matrix, kept)
    next_state, probability = np.empty(starts[-1], dtype=np.int32), np.empty(starts[-1])
    for run in runs:
        block, outcomes = matrix[kept[run]], slice(starts[run.start], starts[run.stop])
        places = np.nonzero(block)
        next_state[outcomes], probability[outcomes] = places[1], block[places]
    return starts, next_state, probability


def _flat_rows(matrix: NDArray[Any], kept: NDArray[Any]) -> Floats:
    in_order = np.array_equal(kept, np.arange(len(matrix)))
    return (matrix if in_order else matrix[kept]).astype(np.float64, copy=False).ravel()
