"""The closed forms behind the default bounds for reinforcement learning. Proofs: docs/proofs/rl.md."""

from sabounds.theory.sharp_rl.constants import linear_td, q_learning
from sabounds.theory.sharp_rl.horizon import infinite_horizon

THEOREMS = (q_learning, linear_td, infinite_horizon)
