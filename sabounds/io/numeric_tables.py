"""Features, policies and regression data from CSV files."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sabounds.io.cells import number
from sabounds.io.labels import Label, LabelColumn, label, positions
from sabounds.io.table import Converter, Table, column_key, open_table
from sabounds.io.transition_list import column_role
from sabounds.model.errors import InputError
from sabounds.model.inputs import unknown
from sabounds.model.mdp import MDP, Floats

MAX_POLICY_ENTRIES = 100_000_000

# The names that pandas and R give to a column of row numbers.
_ROW_NUMBERS = ("", "unnamed0")
_STATE_COLUMNS = ("state", "idstate", "stateid")
_MAYBE_ROW_NUMBERS = ("id", "index", "idx", "row", "s")
_NOTES = ("note", "notes", "comment", "comments", "remark", "remarks", "description")


def read_features(path: Path, mdp: MDP) -> Floats:
    """One row per state of `mdp`, one column per feature."""
    with open_table(path, _is_header) as table:
        _require_header_on_top(table)
        return _per_state(table, mdp)[1]


def read_policy(path: Path, mdp: MDP) -> Floats:
    """A (states, actions) table, from one column per action or from state, action[, probability] rows."""
    with open_table(path, _is_header) as table:
        _require_header_on_top(table)
        if mdp.states * mdp.actions > MAX_POLICY_ENTRIES:
            raise InputError(
                f"states times actions is above the limit of {MAX_POLICY_ENTRIES:,} for a policy"
            )
        roles = ["state" if _names_states(name) else column_role(name) for name in table.header]
        if "action" in roles and set(roles) <= {"state", "action", "probability"}:
            return _listed_policy(table, roles, mdp)
        names, policy = _per_state(table, mdp)
        if policy.shape[1] != mdp.actions:
            raise InputError(
                f"the policy has {policy.shape[1]} columns, but the MDP has {mdp.actions} actions: give one "
                "column of probabilities per action, or columns named state and action"
            )
        return policy[:, _action_order(names, mdp)]


def read_regression(path: Path, target: str, features: list[str] | None) -> tuple[Floats, Floats, list[str]]:
    """The feature matrix, the targets and the features' names. By default every other column is a feature."""
    with open_table(path, lambda names: len(names) > 1 and bool(_matches(target, names))) as table:
        if not table.header:
            raise InputError(unknown("target column", target, [name[:40] for name in table.top[0][:30]]))
        last = _column(target, table.header)
        if features is None:
            chosen = [place for place in _value_columns(table) if place != last]
        else:
            chosen = [_column(name, table.header) for name in features]
        if not chosen or last in chosen:
            raise InputError("the features must be one or more columns other than the target")
        texts = [place for place in chosen if len(table.top[-1]) > place and table.top[-1][place].isalpha()]
        try:
            columns = table.read(dict.fromkeys([*chosen, last], table.numbers))
        except InputError as error:
            hint = "; to leave out a column of text, list the others as features = [...]" if texts else ""
            raise InputError(f"{error}{hint}") from None
        if features is None:
            _refuse_row_numbers(table, columns, "choose the columns with features = [...]")
        names = [table.header[place] for place in chosen]
        return np.column_stack([columns[place] for place in chosen]), columns[last], names


def _value_columns(table: Table) -> list[int]:
    """All but row numbers and notes."""
    keys = [column_key(name) for name in table.header] or ["unnamed"] * table.width
    return [
        place for place, key in enumerate(keys) if key not in _NOTES and (place or key not in _ROW_NUMBERS)
    ]


def _refuse_row_numbers(table: Table, columns: dict[int, NDArray[Any]], remedy: str) -> None:
    if table.header and column_key(table.header[0]) in _MAYBE_ROW_NUMBERS and 0 in columns:
        values = np.sort(columns[0])
        if values.dtype == float and values[0] in (0, 1) and (np.diff(values) == 1).all():
            raise InputError(f"the column {table.header[0]!r} may hold row numbers or a feature: {remedy}")


def _matches(name: str, header: list[str]) -> list[int]:
    same = [place for place, other in enumerate(header) if other == name.strip()]
    return same or [place for place, other in enumerate(header) if column_key(other) == column_key(name)]


def _column(name: str, header: list[str]) -> int:
    places = _matches(name, header)
    if not places:
        raise InputError(unknown("column", name, [other[:40] for other in header[:30]]))
    if len(places) > 1:
        raise InputError(f"{len(places)} columns are named {name[:40]!r}: rename all but one")
    return places[0]


def _names_states(name: str) -> bool:
    return column_key(name) in _STATE_COLUMNS


def _is_header(names: list[str]) -> bool:
    numbered = names == ["", *map(str, range(len(names) - 1))]
    return numbered or any(map(_names_states, names)) or not any(map(_is_numeric, names))


def _is_numeric(cell: str) -> bool:
    return number(cell.replace(",", ".")) is not None or cell.lower() in ("true", "false")


def _require_header_on_top(table: Table) -> None:
    """A row of words below rows of numbers is a fault in the data, not a header."""
    for cells in table.top:
        if not table.header or cells[1:] == table.header[1:]:
            return
        if len(cells) >= table.width and _is_numeric(cells[-1]) and not cells[0].startswith("#"):
            raise InputError(f"the row {','.join(table.header)[:60]!r} among the data holds no numbers")


def _per_state(table: Table, mdp: MDP) -> tuple[list[str], Floats]:
    """The names and the values of the columns other than `state`, in the order of the MDP's states."""
    key = next((place for place, name in enumerate(table.header) if _names_states(name)), None)
    skipped = 0 if table.header and column_key(table.header[0]) in _ROW_NUMBERS else None
    chosen = [place for place in _value_columns(table) if place != key]
    if not chosen:
        raise InputError("the table has no column of numbers")
    states, index = LabelColumn(), skipped if key is None else key
    converters: dict[int, Converter] = dict.fromkeys(chosen, table.numbers)
    columns = table.read(converters if index is None else converters | {index: states})
    if index is None:
        _refuse_row_numbers(table, columns, "name it state, or give the feature another name")
    values = np.column_stack([columns[place] for place in chosen])
    names = [table.header[place] for place in chosen] if table.header else []
    # An unnamed first column holds states if it lists exactly those, and row numbers otherwise.
    if index is None or (key is None and set(states.labels) != positions(mdp.state_labels).keys()):
        return names, values[_rows_by_position(len(values), mdp)]
    state = _state_indices(states, columns[index], mdp)
    counts = np.bincount(state[state >= 0], minlength=mdp.states)
    if (wrong := np.flatnonzero(counts != 1)).size:
        raise InputError(f"{mdp.state_name(wrong[0])} has {counts[wrong[0]]} rows, but needs one")
    return names, values[state >= 0][np.argsort(state[state >= 0])]


def _rows_by_position(rows: int, mdp: MDP) -> NDArray[Any]:
    if rows == mdp.states:
        return np.arange(rows)
    if rows == mdp.source_states:
        return mdp.state_labels
    kept = (
        f" ({mdp.states:,} without terminal and unreachable ones)" if mdp.source_states > mdp.states else ""
    )
    raise InputError(
        f"the table has {rows:,} rows of numbers, but the MDP has {mdp.source_states:,} states{kept}: "
        "give one row per state, and words rather than numbers in a header"
    )


def _state_indices(states: LabelColumn, codes: NDArray[Any], mdp: MDP) -> NDArray[np.int32]:
    """Each row's state; -1 for those of the source that the MDP dropped."""
    dropped: dict[Label, int] = dict.fromkeys(
        range(mdp.source_states) if mdp.source_states > mdp.states else (), -1
    )
    return _known("state", states, codes, dropped | positions(mdp.state_labels))


def _known(what: str, column: LabelColumn, codes: NDArray[Any], known: dict[Label, int]) -> NDArray[np.int32]:
    for item in column.labels:
        if item not in known:
            some = ", ".join(str(other) for other in list(known)[:6])
            raise InputError(f"the MDP has no {what} {str(item)!r}: its first {what}s are {some}")
    return column.indices(codes, known, -1)


def _listed_policy(table: Table, roles: list[str | None], mdp: MDP) -> Floats:
    if len(set(roles)) < len(roles):
        raise InputError(f"two columns of {','.join(table.header)[:100]!r} mean the same: keep one")
    states, actions = LabelColumn(), LabelColumn()
    converters: dict[str | None, Converter] = {
        "state": states,
        "action": actions,
        "probability": table.numbers,
    }
    read = table.read({place: converters[role] for place, role in enumerate(roles)})
    columns = {role: read[place] for place, role in enumerate(roles)}
    action = _known("action", actions, columns["action"], positions(mdp.action_labels))
    if "state" in columns:
        state = _state_indices(states, columns["state"], mdp)
    else:
        state = np.full(len(action), -1, dtype=np.int32)
        state[_rows_by_position(len(action), mdp)] = np.arange(mdp.states)
    kept = state >= 0
    if len(np.unique(state[kept].astype(np.int64) * mdp.actions + action[kept])) < kept.sum():
        raise InputError("a state and action are listed twice: keep one row for each")
    policy = np.zeros((mdp.states, mdp.actions))
    policy[state[kept], action[kept]] = columns.get("probability", np.ones(len(action)))[kept]
    return policy


def _action_order(names: list[str], mdp: MDP) -> list[int]:
    """Columns are matched to actions by name (left, 0, a0, action_0), or else by position."""
    actions = [column_key(str(item)) for item in mdp.action_labels]
    for spelled in (
        [column_key(name) for name in names],
        [str(label(re.sub(r"^\D+", "", name))) for name in names],
    ):
        if len(set(spelled)) == len(actions) and set(spelled) == set(actions):
            return [spelled.index(action) for action in actions]
    if mdp.action_labels.dtype == object and set(actions) & set(map(column_key, names)):
        raise InputError(
            f"the columns {', '.join(names)[:100]} name only some of the actions {', '.join(actions)[:100]}"
        )
    return list(range(mdp.actions))
