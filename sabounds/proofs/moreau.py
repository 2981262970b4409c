"""The generalized Moreau envelope M(x) = min over u of |u|_c^2 / 2 + |x - u|_s^2 / (2 mu), in floats.

After the change of coordinates, |.|_c is an l_p norm and |.|_s an l_r norm. At the minimum, u and v = x - u
have the signs of x, and |u_i|^(p-1) = t |v_i|^(r-1) for one t. So the search runs along a curve, on which
the largest coordinate of x fixes the others, for the point where |u|_c equals the dual norm of the gradient.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sabounds.model.errors import InputError
from sabounds.model.inputs import real
from sabounds.model.norm import Norm
from sabounds.numeric.arithmetic import FLOAT
from sabounds.numeric.exact import Real
from sabounds.theory.tables import norm_inputs, norm_table

Array: TypeAlias = NDArray[np.float64]

MAX_EXPONENT = 1000
MU_RANGE = Fraction(1, 10**12), Fraction(10**12)
_LOGIT_RANGE = 700.0
_HALVINGS = 64


class MoreauEnvelope:
    """The Lyapunov function of the paper's proofs. Points lie along the last axis of an array.

    Parameters
    ----------
    norm : the contraction norm: l_p or sup, weighted or not.
    mu : the weight of the smoothing.
    smoothing : the exponent r >= 2 of the smoothing norm; by default that of `sb.theorem("norms")`.
    matrix : a positive definite P, which turns an l2 `norm` into sqrt(x'Px).

    Examples
    --------
    >>> envelope = MoreauEnvelope(Norm.sup(2), mu=1)
    >>> float(envelope([4, 1]).round(12)), envelope.gradient([4, 1]).round(12)
    (4.0, array([2., 0.]))
    """

    def __init__(
        self, norm: Norm, *, mu: Real, smoothing: Real | None = None, matrix: ArrayLike | None = None
    ) -> None:
        if not isinstance(norm, Norm):
            raise InputError('norm must be a Norm, such as sb.Norm.parse("linf", 4)')
        if norm.p is not None:
            real("the norm's exponent", norm.p, at_most=MAX_EXPONENT)
        inputs = norm_inputs(norm)
        if smoothing is not None:
            inputs["r"] = real("smoothing", smoothing, at_least=2, at_most=MAX_EXPONENT)
        table = norm_table().at(FLOAT, **inputs)
        self.dimension = norm.dimension
        self.mu = float(real("mu", mu, at_least=MU_RANGE[0], at_most=MU_RANGE[1]))
        self.L, self.l_cs, self.u_cs = (float(table[name]) for name in ("L", "l_cs", "u_cs"))
        self._p, self._r = np.inf if norm.p is None else float(norm.p), float(table["r"])
        self._weights = np.array(norm.weights or 1, dtype=float)
        self._factor = None if matrix is None else _cholesky(matrix, norm)

    def __call__(self, x: ArrayLike) -> Array:
        """M(x)."""
        u, v = self._split(np.abs(self._mapped(x)))
        return (_size(u, self._p) ** 2 + _size(v, self._r) ** 2 / self.mu)[..., 0] / 2

    def gradient(self, x: ArrayLike) -> Array:
        y = self._mapped(x)
        slope = np.sign(y) * self._slope(self._split(np.abs(y))[1])
        return slope * self._weights if self._factor is None else slope @ self._factor.T

    def norm(self, x: ArrayLike) -> Array:
        """The contraction norm |x|_c."""
        return _size(np.abs(self._mapped(x)), self._p)[..., 0]

    def smoothing_norm(self, x: ArrayLike) -> Array:
        return _size(np.abs(self._mapped(x)), self._r)[..., 0]

    def _mapped(self, x: ArrayLike) -> Array:
        points = finite_array("x", x)
        if points.shape[-1:] != (self.dimension,):
            raise InputError(
                f"x has shape {points.shape}, but its last axis must have length {self.dimension}"
            )
        return points * self._weights if self._factor is None else points @ self._factor

    def _slope(self, v: Array) -> Array:
        """The gradient of |v|_s^2 / (2 mu), for v >= 0."""
        size = _size(v, self._r)
        return size * (v / _nonzero(size)) ** (self._r - 1) / self.mu

    def _split(self, y: Array) -> tuple[Array, Array]:
        """The best u and v for y >= 0. Each is found as a share of y, so neither loses digits."""
        p, r = self._p, self._r
        if p == r:
            return y / (1 + self.mu), y * self.mu / (1 + self.mu)
        top = y.max(axis=-1, keepdims=True)
        dual = 1 if p == np.inf else np.inf if p == 1 else p / (p - 1)
        below_top = np.log(np.maximum(y / _nonzero(top), np.finfo(float).tiny))

        def along(logit: Array) -> tuple[Array, Array]:
            if p in (1, np.inf):
                level, excess = (
                    top * _share(logit if p > 1 else -logit),
                    top * _share(-logit if p > 1 else logit),
                )
                capped, rest = np.minimum(y, level), np.maximum(excess - (top - y), 0)
                return (capped, rest) if p > 1 else (rest, capped)

            def balance(logits: Array) -> Array:
                return (r - 1) * np.logaddexp(0, logits) - (p - 1) * np.logaddexp(0, -logits)

            target = balance(logit) + (r - p) * below_top
            logits = _root(lambda trial: balance(trial) - target, y.shape)
            return y * _share(logits), y * _share(-logits)

        def imbalance(logit: Array) -> Array:
            u, v = along(logit)
            return _size(u, p) - _size(self._slope(v), dual)

        return along(_root(imbalance, top.shape))


def finite_array(name: str, values: ArrayLike) -> Array:
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers") from None
    if not np.isfinite(array).all():
        raise InputError(f"{name} must hold finite numbers only")
    return array


def _cholesky(matrix: ArrayLike, norm: Norm) -> Array:
    P, d = finite_array("matrix", matrix), norm.dimension
    if norm != Norm.l2(d) or P.shape != (d, d) or not np.allclose(P, P.T, rtol=1e-9, atol=0):
        raise InputError(f"matrix must be symmetric and {d} by {d}, and goes with an unweighted l2 norm")
    try:
        return np.linalg.cholesky(P).astype(float)
    except np.linalg.LinAlgError:
        raise InputError("matrix is not positive definite, so sqrt(x'Px) is no norm") from None


def _nonzero(size: Array) -> Array:
    return np.where(size > 0, size, 1)


def _size(y: Array, p: float) -> Array:
    """The l_p norm of y >= 0, scaled first so that a high power cannot overflow."""
    top = y.max(axis=-1, keepdims=True)
    return top if p == np.inf else top * ((y / _nonzero(top)) ** p).sum(axis=-1, keepdims=True) ** (1 / p)


def _share(logit: Array) -> Array:
    return 1 / (1 + np.exp(-logit))


def _root(rising: Callable[[Array], Array], shape: tuple[int, ...]) -> Array:
    middle, step = np.zeros(shape), _LOGIT_RANGE
    for _ in range(_HALVINGS):
        step /= 2
        middle = middle - np.copysign(step, rising(middle))
    return middle
