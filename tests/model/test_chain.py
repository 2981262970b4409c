import numpy as np
import pytest
from scipy import sparse

from sabounds.model.chain import MAX_DENSE_STATES, GeometricMixing, MarkovChain
from sabounds.model.errors import ConditionError, InputError


def walk(size, up):
    """A birth-and-death chain, whose stationary law is geometric with ratio up / (1 - up)."""
    states = np.arange(size)
    targets = np.r_[np.minimum(states + 1, size - 1), np.maximum(states - 1, 0)]
    return sparse.coo_array((np.repeat([up, 1 - up], size), (np.tile(states, 2), targets)))


def test_two_states_match_their_closed_forms():
    chain = MarkovChain([[0.9, 0.1], [0.3, 0.7]])
    assert chain.stationary == pytest.approx([0.75, 0.25])
    assert [chain.tv(t) / 0.6**t for t in (0, 1, 7, 500)] == pytest.approx([0.75] * 4)
    assert chain.deviation == pytest.approx(np.array([[0.25, -0.25], [-0.75, 0.75]]) / 0.4)
    mixing = GeometricMixing(constant=0.75, rate=0.6)
    assert float(mixing.deviation_norm) == pytest.approx(chain.deviation_norm)
    for distance in (0.9, 0.5, 0.25, 1e-3, 1e-40):
        assert chain.mixing_time(distance) == mixing.mixing_time(distance)


def test_the_deviation_matrix_is_the_sum_of_centred_powers():
    matrix = np.random.default_rng(0).dirichlet(np.full(7, 0.3), size=7)
    chain = MarkovChain(matrix)
    total = sum(np.linalg.matrix_power(matrix, t) - chain.stationary for t in range(300))
    assert chain.deviation == pytest.approx(total, abs=1e-10)
    assert chain.deviation_norm <= 4 * chain.mixing_time()


def test_a_large_mixing_constant_is_capped_at_distance_one():
    mixing = GeometricMixing(constant=100, rate=0.9)
    assert float(mixing.deviation_norm) == pytest.approx(2 * sum(min(1, 100 * 0.9**t) for t in range(999)))
    assert GeometricMixing(constant=3, rate=0).deviation_norm == 2


def test_rare_states_keep_their_digits():
    law = MarkovChain(walk(600, 0.25)).stationary
    assert law[1:] / law[:-1] == pytest.approx(1 / 3, rel=1e-12)


def weakly_coupled(half, coupling):
    """Two rings, the first of which holds ten times the mass of the second."""
    ring = sparse.csr_array((np.full(half, 0.5), (np.arange(half), np.roll(np.arange(half), 1))))
    matrix = sparse.block_diag([ring + sparse.eye_array(half) / 2] * 2, format="lil")
    matrix[0, half], matrix[half, 0] = coupling, 10 * coupling
    return matrix


@pytest.mark.parametrize(("half", "coupling"), [(201, 1e-16), (201, 1e-200), (2000, 1e-7)])
def test_weakly_coupled_parts_keep_their_mass(half, coupling):
    law = MarkovChain(weakly_coupled(half, coupling)).stationary
    assert law[half:].sum() == pytest.approx(1 / 11, rel=1e-6)


def test_a_large_law_that_cannot_be_trusted_is_refused():
    with pytest.raises(ConditionError, match="cannot be found accurately"):
        MarkovChain(weakly_coupled(2000, 1e-16)).stationary  # noqa: B018


def test_a_long_path_stays_sparse():
    chain = MarkovChain(walk(100_000, 0.49999))
    chain.require_ergodic()
    assert chain.stationary[-1] / chain.stationary[0] == pytest.approx((49999 / 50001) ** 99_999, rel=1e-6)
    with pytest.raises(InputError, match=f"{MAX_DENSE_STATES:,}"):
        chain.mixing_time()


def test_a_well_connected_chain_is_solved_by_iteration():
    size, random = 20_000, np.random.default_rng(1)
    links = sparse.coo_array(
        (random.random(3 * size), (np.tile(np.arange(size), 3), random.integers(size, size=3 * size))),
        shape=(size, size),
    )
    weights = links + links.T
    degree = weights.sum(axis=1)
    law = MarkovChain(sparse.diags_array(1 / degree) @ weights).stationary
    assert law == pytest.approx(degree / degree.sum(), rel=1e-8)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0, 1, 0], [0.5, 0, 0.5], [0, 1, 0]], "periodic: it visits states a, c only every 2 steps"),
        ([[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 1, 0]], "from states b, c it never reaches state a"),
        ([[1, 0, 0], [0.5, 0, 0.5], [0, 0, 1]], "from state a it never reaches state c, nor"),
    ],
)
def test_refusals_name_the_states(matrix, message):
    with pytest.raises(ConditionError, match=message):
        MarkovChain(matrix, "abc").require_ergodic()


def test_a_period_or_a_transient_state_leaves_the_stationary_law_unique():
    assert MarkovChain([[0, 1, 0], [0, 0, 1], [0, 1, 0]]).stationary == pytest.approx([0, 0.5, 0.5])


@pytest.mark.parametrize("row", [[0.9, 0.9], [1.5, -0.5], [np.nan, 1]])
def test_a_bad_row_is_named(row):
    with pytest.raises(InputError, match="state b"):
        MarkovChain([[0.5, 0.5], row], "ab")
