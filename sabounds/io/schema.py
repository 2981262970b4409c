"""The keys of each kind of problem file. Ranges and combinations are checked by the problems themselves."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from sabounds.model.errors import InputError
from sabounds.model.inputs import choice, unknown


def _one_value(value: object) -> object:
    if not isinstance(value, int | float | Decimal | str):
        raise ValueError("must be a single value")
    return value


Value = Annotated[Any, AfterValidator(_one_value)]
"""A number, or text such as "1/3"."""

Array = Any
"""A number or nested lists of numbers; for some keys, also a word or the name of a file."""


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


class InlineMDP(Keys):
    """An MDP written out as columns, one entry per transition."""

    state: list[int]
    action: list[int]
    next_state: list[int]
    probability: list[Any]
    reward: list[Any]
    state_labels: list[Any] | None = None
    action_labels: list[Any] | None = None
    source_states: Value = None
    start: list[Any] | None = None


class _Class(Keys):
    norm: str | None = None
    dimension: Value = None
    weights: list[Value] | None = None
    contraction: Value
    initial_error: Value
    bounded: Value = None


class _Additive(_Class):
    noise: Value
    noise_dimension: Value = None


class _Multiplicative(_Class):
    noise: Value = None
    lipschitz: Value = None
    offset: Value = None
    solution_norm: Value


class _SGD(Keys):
    strong_convexity: Value
    smoothness: Value
    dimension: Value
    noise: Value
    initial_error: Value
    bounded: Value = None


class _Reinforcement(Keys):
    mdp: Any = None
    mdp_options: dict[str, Any] | None = None
    axes: str | None = None
    transitions: str | None = None
    rewards: str | None = None
    discount: Value = None
    sampling: str
    start: Array = None


class _MaybeModelFree(_Reinforcement):
    states: Value = None
    reward_range: list[Value] | None = None
    min_probability: Value = None
    mixing_constant: Value = None
    mixing_rate: Value = None


class _QLearning(_MaybeModelFree):
    behavior: Array = None
    actions: Value = None


class _TD(_MaybeModelFree):
    policy: Array = None
    features: Array = None
    dimension: Value = None
    min_eigenvalue: Value = None
    feature_norm: Value = None


class _OffPolicyTD(_Reinforcement):
    mdp: Any
    variant: str
    lambda_: Value = Field(None, alias="lambda")
    c_bar: Value = None
    rho_bar: Value = None
    lookahead: Value = None
    behavior: Array = None
    target: Array


class _Linear(Keys):
    matrices: Array
    vectors: Array
    probabilities: Array = None
    transition_matrix: Array = None
    sampling: str | None = None
    start: Array = None


class _Ridge(Keys):
    data: Array
    target: Array
    features: list[str] | None = None
    penalty: Value
    sampling: str | None = None
    start: Array = None


KINDS: dict[str, type[Keys]] = {
    "additive": _Additive,
    "multiplicative": _Multiplicative,
    "sgd": _SGD,
    "q-learning": _QLearning,
    "td": _TD,
    "off-policy-td": _OffPolicyTD,
    "linear": _Linear,
    "ridge": _Ridge,
}

# What people call a key, where spelling alone would not suggest it.
_OTHER_NAMES = {
    "gamma": ("discount", "contraction"),
    "sigma": ("noise",),
    "lambda": ("penalty",),
    "alpha": ("penalty",),
    "env": ("mdp",),
    "environment": ("mdp",),
    "n": ("lookahead",),
    "d": ("dimension",),
    "policy": ("behavior",),
}
_QUESTION_KEYS = ("accuracy", "delta", "stepsize", "steps")
_REMEDIES = {
    "sampling": ': give "uniform" or "stationary" (independent draws), "synchronous", or "trajectory" '
    "(one Markov path); the answer depends on it",
    "variant": ": give vanilla, q-pi, tree-backup, retrace or q-trace",
}
_EXPECTED = {
    "string_type": "must be text in quotes",
    "list_type": "must be a list in square brackets",
    "int_type": "must hold whole numbers",
    "dict_type": "must be a table such as {name = value}",
}


def kind_and_keys(content: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The `kind` of a problem file, and its other keys under the names of the problem's keywords."""
    if "kind" not in content:
        start = "the key kind is missing" if content else "the file is empty"
        raise InputError(f'{start}: begin with a line such as kind = "sgd"; the kinds are {", ".join(KINDS)}')
    kind = choice("kind", content["kind"] if isinstance(content["kind"], str) else "", KINDS)
    return kind, validated(KINDS[kind], {key: value for key, value in content.items() if key != "kind"})


def validated(schema: type[Keys], content: Mapping[str, Any]) -> dict[str, Any]:
    """The keys that are given. The first fault is refused, and an unknown key before any other."""
    try:
        keys = schema.model_validate(content)
    except ValidationError as error:
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    else:
        return {name: value for name, value in keys if value is not None}
    key = str(fault["loc"][0]) if fault["loc"] else "the problem"
    if fault["type"] == "extra_forbidden":
        raise InputError(_unknown_key(key, key_names(schema)))
    if fault["type"] == "missing":
        raise InputError(f"the key {key} is missing{_REMEDIES.get(key, '')}")
    reason = _EXPECTED.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    raise InputError(f"{key[:40]} {reason}")


def key_names(schema: type[Keys]) -> list[str]:
    return [field.alias or name for name, field in schema.model_fields.items()]


def _unknown_key(key: str, valid: list[str]) -> str:
    if key in _QUESTION_KEYS:
        return f"unknown key {key!r}: it belongs to the question, not the problem, so give it as --{key}"
    for meant in _OTHER_NAMES.get(key.lower(), ()):
        if meant in valid:
            return f"unknown key {key!r}: did you mean {meant!r}? Choose from {', '.join(valid)}"
    return unknown("key", key, valid)
