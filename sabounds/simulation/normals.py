"""Standard normal draws by the ziggurat method (Marsaglia and Tsang), with an exact tail."""

import math

import numpy as np
from numpy.typing import NDArray

from sabounds.simulation.compilation import helper
from sabounds.simulation.lanes import LANES, Pointer, new_row
from sabounds.simulation.streams import fill_words, next_uniform, next_word

LAYERS = 1024
TAIL_START = 4.038849846109505
"""The one value for which LAYERS layers of equal area end at the top of the density."""


def _layer_widths() -> NDArray[np.float64]:
    """From the bottom up, then 0. The lowest layer is widened to hold the area of the tail."""
    height = math.exp(-0.5 * TAIL_START**2)
    area = TAIL_START * height + math.sqrt(math.pi / 2) * math.erfc(TAIL_START / math.sqrt(2))
    widths = [area / height, TAIL_START]
    while len(widths) < LAYERS:
        height += area / widths[-1]
        widths.append(math.sqrt(-2 * math.log(height)))
    return np.array([*widths, 0.0])


WIDTHS = _layer_widths()
_HEIGHTS = np.exp(-0.5 * WIDTHS**2)


@helper
def _layer(word: int) -> np.uint64:
    return np.uint64(word & (LAYERS - 1))


@helper
def _position(word: int) -> float:
    """Uniform across the word's layer, from the 53 bits that do not choose the layer."""
    return ((word >> 11) + 0.5) * 2.0**-52 * WIDTHS[_layer(word)]


@helper
def _inner_width(word: int) -> float:
    """Up to here the word's layer lies wholly under the density."""
    return WIDTHS[_layer(word) + np.uint64(1)]


@helper
def _settle(streams: Pointer, lane: int, word: int) -> float:
    """The whole method, for the one draw in 230 that lands near the edge."""
    while True:
        value, layer = _position(word), _layer(word)
        if abs(value) < _inner_width(word):
            return value
        if layer == 0:
            while True:
                beyond = -math.log(next_uniform(streams, lane)) / TAIL_START
                if -2 * math.log(next_uniform(streams, lane)) > beyond * beyond:
                    return math.copysign(TAIL_START + beyond, value)
        low, high = _HEIGHTS[layer], _HEIGHTS[layer + np.uint64(1)]
        if low + next_uniform(streams, lane) * (high - low) < math.exp(-0.5 * value * value):
            return value
        word = int(np.int64(next_word(streams, lane)))


@helper
def fill_normals(streams: Pointer, normals: Pointer) -> None:
    words, margins = new_row(np.int64), new_row(np.float64)
    fill_words(streams, words)
    unsettled = 0
    for lane in range(LANES):
        normals[lane] = _position(words[lane])
        margins[lane] = _inner_width(words[lane]) - abs(normals[lane])
        unsettled += margins[lane] <= 0
    lane = 0
    while unsettled:
        if margins[lane] <= 0:
            normals[lane] = _settle(streams, lane, words[lane])
            unsettled -= 1
        lane += 1
