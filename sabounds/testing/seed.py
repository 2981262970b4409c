"""Where the seed of a check comes from. The plugin imports this, so it stays light."""

import os

VARIABLE = "SABOUNDS_SEED"


def read_seed(seed: int | None) -> int:
    from sabounds.model.inputs import whole

    return whole(VARIABLE, os.environ.get(VARIABLE, 0)) if seed is None else whole("seed", seed)
