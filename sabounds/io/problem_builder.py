"""From the keys of a problem file to the problem. Each kind imports only what it needs."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from sabounds.io.cells import number
from sabounds.io.labels import label, label_array
from sabounds.io.mdp_file import load_mdp
from sabounds.io.numeric_tables import read_features, read_policy, read_regression
from sabounds.io.schema import InlineMDP, kind_and_keys, validated
from sabounds.model.errors import InputError
from sabounds.model.inputs import real, whole
from sabounds.model.mdp import MDP
from sabounds.model.mdp_assembly import MAX_STATES, check_size, float_array, from_outcomes
from sabounds.problems.base import Problem
from sabounds.problems.classes import SGD, Additive, Multiplicative

_CLASSES: dict[str, Callable[..., Problem]] = {
    "additive": Additive,
    "multiplicative": Multiplicative,
    "sgd": SGD,
}
_ARCHIVE_KEYS = ("axes", "transitions", "rewards")
_DEEPEST_ARRAY = 3


def build(content: Mapping[str, Any], folder: Path | None) -> Problem:
    """The problem that `content` describes. With no `folder`, it may not name files or environments."""
    kind, keys = kind_and_keys(content)
    if kind in _CLASSES:
        return _CLASSES[kind](**keys)
    if isinstance(keys.get("start"), str):
        keys["start"] = real("start", keys["start"])
    elif not isinstance(keys.get("start", 0), int | Decimal):
        keys["start"] = _numbers("start", keys["start"])
    if kind == "linear":
        return _linear(keys)
    if kind == "ridge":
        return _ridge(keys, folder)
    return _reinforcement(kind, keys, folder)


def _file(name: str, folder: Path | None) -> Path:
    if folder is None:
        raise InputError(f"a saved problem must hold its own data, but this one names {name[:60]!r}")
    return folder / name.strip().replace("\\", "/")


def _numbers(name: str, value: object, depth: int = 0) -> Any:
    """Nested lists of floats. Ratios such as "1/3" count as numbers; truth values do not."""
    if isinstance(value, list) and depth < _DEEPEST_ARRAY:
        return [item if type(item) is float else _numbers(name, item, depth + 1) for item in value]
    if not isinstance(value, int | float | Decimal | str) or isinstance(value, bool):
        raise InputError(f"{name} must hold numbers, in lists at most {_DEEPEST_ARRAY} deep")
    text = str(value)
    if (result := number(text)) is None:
        raise InputError(f"{name} holds {text[:40]!r}, which is not a finite number")
    return result


def _linear(keys: dict[str, Any]) -> Problem:
    from sabounds.problems.linear import Linear

    for name in keys.keys() & {"matrices", "vectors", "probabilities", "transition_matrix"}:
        if not isinstance(keys[name], str):
            keys[name] = _numbers(name, keys[name])
    return Linear(**keys)


def _ridge(keys: dict[str, Any], folder: Path | None) -> Problem:
    from sabounds.problems.ridge import Ridge

    data, target, columns = keys.pop("data"), keys.pop("target"), keys.pop("features", None)
    if not isinstance(data, str):
        return Ridge(_numbers("data", data), _numbers("target", target), columns=columns, **keys)
    if not isinstance(target, str):
        raise InputError("target must be the name of a column of the data, in quotes")
    features, targets, columns = read_regression(_file(data, folder), target, columns)
    return Ridge(features, targets, columns=columns, **keys)


def _reinforcement(kind: str, keys: dict[str, Any], folder: Path | None) -> Problem:
    mdp = _mdp(keys, folder)
    if mdp is not None:
        for name in keys.keys() & {"behavior", "policy", "target"}:
            keys[name] = _policy(name, keys[name], mdp, folder)
        if isinstance(features := keys.get("features"), str):
            is_tabular = features.lower() == "tabular"
            keys["features"] = None if is_tabular else read_features(_file(features, folder), mdp)
        elif features is not None:
            keys["features"] = _numbers("features", features)
    if kind == "q-learning":
        from sabounds.problems.q_learning import QLearning

        return QLearning(mdp, **keys)
    if kind == "td":
        from sabounds.problems.td import TD

        return TD(mdp, **keys)
    from sabounds.problems.off_policy import OffPolicyTD

    if mdp is None:
        raise InputError("the key mdp is missing")
    return OffPolicyTD(mdp, **keys)


def _mdp(keys: dict[str, Any], folder: Path | None) -> MDP | None:
    """The model, whose keys are taken out of `keys`."""
    source, options = keys.pop("mdp", None), keys.pop("mdp_options", None)
    archive = {name: keys.pop(name) for name in _ARCHIVE_KEYS if name in keys}
    is_environment = isinstance(source, str) and source.lower().startswith(("gymnasium:", "gym:"))
    if options is not None and not is_environment:
        raise InputError('mdp_options goes with mdp = "gymnasium:ID" only')
    if isinstance(source, str) and not (is_environment and folder):
        return load_mdp(_file(source, folder), **archive)
    if archive:
        raise InputError(f"{next(iter(archive))} describes an .npz file, but mdp names none")
    if is_environment:
        plain = {name: _with_floats(value) for name, value in (options or {}).items()}
        return MDP.from_gymnasium(source.partition(":")[2].strip(), **plain)
    if source is not None and not isinstance(source, dict):
        raise InputError(
            'mdp must be the name of a file in quotes, "gymnasium:ID", or a table of transitions'
        )
    return None if source is None else _inline_mdp(validated(InlineMDP, source))


def _with_floats(value: object) -> object:
    if isinstance(value, list):
        return [float(item) if isinstance(item, Decimal) else item for item in value]
    return float(value) if isinstance(value, Decimal) else value


def _inline_mdp(keys: dict[str, Any]) -> MDP:
    count = len(keys["state"])
    check_size(transitions=count)
    arrays: dict[str, Any] = {}
    for name in ("state", "action", "next_state", "probability", "reward"):
        values = float_array(f"mdp.{name}", _numbers(f"mdp.{name}", keys[name]))
        if values.shape != (count,):
            raise InputError(f"mdp.{name} must list {count} numbers, as mdp.state does")
        is_index = name not in ("probability", "reward")
        if is_index and abs(values).max() >= MAX_STATES:
            raise InputError(f"mdp.{name} holds a number above the limit of {MAX_STATES:,}")
        arrays[name] = values.astype(np.int64) if is_index else values
    for name in ("state", "action"):
        given = keys.get(f"{name}_labels")
        labels = np.arange(arrays[name].max() + 1) if given is None else label_array([*map(label, given)])
        arrays[f"{name}_labels"] = labels
    mdp = from_outcomes(**arrays, start=_numbers("mdp.start", keys["start"]) if "start" in keys else None)
    source = whole(
        "mdp.source_states", keys.get("source_states", mdp.states), at_least=mdp.states, at_most=MAX_STATES
    )
    kept = mdp.state_labels
    if source > mdp.states and (kept.dtype == object or kept.min() < 0 or kept.max() >= source):
        raise InputError("with mdp.source_states, mdp.state_labels must be positions among those states")
    return replace(mdp, source_states=source)


def _policy(name: str, value: object, mdp: MDP, folder: Path | None) -> Any:
    if isinstance(value, str):
        return read_policy(_file(value, folder), mdp) if "." in value else value
    names_actions = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return value if names_actions and mdp.action_labels.dtype == object else _numbers(name, value)
