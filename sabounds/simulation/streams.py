"""One xoshiro256++ generator per path (Blackman and Vigna), seeded by SplitMix64.

Its four words of state are the four rows of a block's `streams`.
"""

from typing import Any

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from sabounds.simulation.compilation import helper
from sabounds.simulation.lanes import LANES, Pointer

STATE_WORDS = 4
WORD_BITS = 64


def split_mix(key: int, first: int, count: int) -> NDArray[uint64]:
    """Outputs `first` to `first + count - 1` of the SplitMix64 generator whose seed is `key`."""
    z = np.arange(first + 1, first + count + 1, dtype=uint64) * uint64(0x9E3779B97F4A7C15) + uint64(key)
    z = (z ^ (z >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> uint64(27))) * uint64(0x94D049BB133111EB)
    return z ^ (z >> uint64(31))


def seed_streams(seed: np.random.SeedSequence, first_path: int, paths: int) -> NDArray[uint64]:
    """The generators' states, (paths, 4). Path i takes outputs 4i to 4i + 3 of one SplitMix64 sequence."""
    key = int(seed.generate_state(1, uint64)[0])
    return split_mix(key, STATE_WORDS * first_path, STATE_WORDS * paths).reshape(paths, STATE_WORDS)


@helper
def _rotated(word: Any, bits: int) -> Any:
    return (word << uint64(bits)) | (word >> uint64(WORD_BITS - bits))


@helper
def peek_word(streams: Pointer, lane: int) -> Any:
    """The word that `next_word` will return."""
    return _rotated(streams[lane] + streams[3 * LANES + lane], 23) + streams[lane]


@helper
def next_word(streams: Pointer, lane: int) -> Any:
    """64 random bits."""
    word = peek_word(streams, lane)
    s0, s1 = streams[lane], streams[LANES + lane]
    s2, s3 = streams[2 * LANES + lane] ^ s0, streams[3 * LANES + lane] ^ s1
    streams[lane] = s0 ^ s3
    streams[LANES + lane] = s1 ^ s2
    streams[2 * LANES + lane] = s2 ^ (s1 << uint64(17))
    streams[3 * LANES + lane] = _rotated(s3, 45)
    return word


@helper
def fill_words(streams: Pointer, words: Pointer) -> None:
    for lane in range(LANES):
        words[lane] = next_word(streams, lane)


@helper
def next_uniform(streams: Pointer, lane: int) -> float:
    """Uniform on (0, 1]."""
    return (np.int64(next_word(streams, lane) >> uint64(11)) + 1) * 2.0**-53
