"""A sketch is what the cache keeps of a picture, so that only the few that may match are decoded again.

It starts from the 63 coarsest waves of a cosine transform of the picture's middle. Their signs say where light and
dark lie, and are dropped. So is the difference between a wave that runs across and its twin that runs down. What is
left says how much contrast there is at each scale: it is the same for some 2⁹⁰ unlike pictures, among them the eight
ways to turn or mirror this one.
"""

from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from holdout_guard.cases.media.pictures import View

Floats = NDArray[np.floating[Any]]
Span = tuple[float, float]  # along one axis, where a whole picture runs from 0 to 1

MOST_CROPPED = 0.1
MIDDLE: Span = MOST_CROPPED, 1 - MOST_CROPPED  # No crop takes any of it.
_WAVES = 8  # along each axis
SIZE = _WAVES * _WAVES  # bytes
_SIDE = 48  # pixels from which the waves are measured
_FAINTEST = 0.5  # the length, in grey levels, of the waves of a picture that is as good as blank
# Fine waves are weaker in nearly all pictures, and tell more.
_WEIGHTS = np.hypot(*np.indices((_WAVES, _WAVES))).astype(np.float32)
_BELOW_DIAGONAL = np.tri(_WAVES, dtype=bool)


def _crops(steps: int) -> list[Span]:
    step = MOST_CROPPED / steps
    return [(before * step, 1 - after * step) for before in range(steps + 1) for after in range(steps + 1 - before)]


def _middle_of(span: Span) -> Span:
    start, end = span
    return start + MIDDLE[0] * (end - start), start + MIDDLE[1] * (end - start)


def inverse(span: Span) -> Span:
    """Given where one picture lies in another, returns where the other lies in the one."""
    start, end = span
    return -start / (end - start), (1 - start) / (end - start)


# Where a held-out picture may lie in a searched one: around it, if that was cropped from it, or the other way round.
_SPANS = [inverse(crop) for crop in _crops(3)], _crops(2)
PLACES = [place for spans in _SPANS for place in product(spans, repeat=2)]  # each down, and across


@cache
def _basis(spans: tuple[Span, ...]) -> Floats:
    """Returns the waves over the middle of each span, as weights of pixels. They fade out towards its ends."""
    finer = 8
    places = (np.arange(_SIDE * finer) + 0.5) / (_SIDE * finer)
    bases = []
    for start, end in map(_middle_of, spans):
        along = ((places - start) / (end - start)).clip(0, 1)
        window = np.sin(np.pi * along)
        window /= window.sum()
        waves = np.cos(np.pi * np.arange(_WAVES)[:, None] * along) * window
        waves[1:] -= waves[1:].sum(axis=1, keepdims=True) * window  # Brightness alone makes no wave.
        bases.append(waves.reshape(_WAVES, _SIDE, finer).sum(axis=2))
    return np.concatenate(bases).astype(np.float32)


def _small(view: View) -> Floats:
    return np.asarray(Image.fromarray(view).convert("L").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR), np.float32)


def _waves(small: Floats, spans: list[Span]) -> Floats:
    """Returns the waves for each pair of spans, each of unit length, or zero where the picture is blank."""
    basis, count = _basis(tuple(spans)), len(spans)
    grid = (basis @ small @ basis.T).reshape(count, _WAVES, count, _WAVES)
    waves = grid.transpose(0, 2, 1, 3).reshape(-1, _WAVES, _WAVES) * _WEIGHTS
    lengths = np.sqrt(np.einsum("nij,nij->n", waves, waves))
    scales = (lengths >= _FAINTEST) / np.maximum(lengths, _FAINTEST)
    unit: Floats = waves * scales[:, None, None]
    return unit


def own_waves(view: View) -> Floats:
    """Returns the waves of a held-out picture. With their signs they show it, so they may not be stored."""
    waves: Floats = _waves(_small(view), [(0.0, 1.0)])[0]
    return waves


def waves_by_place(view: View) -> Floats:
    """Returns the waves that a held-out picture would have at each of the `PLACES` in this searched one."""
    small = _small(view)
    return np.concatenate([_waves(small, spans) for spans in _SPANS])


def strengths(waves: Floats) -> Floats:
    """Drops all from the waves that shows a picture. That brings no two pictures further apart."""
    sizes = np.abs(waves)
    twins = sizes.swapaxes(-1, -2)
    return np.where(_BELOW_DIAGONAL, np.maximum(sizes, twins), np.minimum(sizes, twins)).reshape(-1, SIZE)


def sketch(view: View) -> bytes:
    return (255 * strengths(own_waves(view))).round().astype(np.uint8).tobytes()


class Sketches:
    """A set's sketches, among which those like a searched picture's are looked up."""

    _LEAST, _MARGIN, _MOST = 0.90, 0.03, 8

    def __init__(self, stored: bytes | memoryview) -> None:
        self._all = np.frombuffer(stored, np.uint8).reshape(-1, SIZE).astype(np.float32)
        self._all /= np.maximum(np.linalg.norm(self._all, axis=1, keepdims=True), 1)

    def like(self, waves: Floats) -> list[int]:
        """Returns the numbers of the few that agree best at any place."""
        cosines = (strengths(waves) @ self._all.T).max(axis=0)
        close = np.flatnonzero(cosines >= max(self._LEAST, cosines.max(initial=0) - self._MARGIN))
        best: list[int] = close[np.argsort(-cosines[close], kind="stable")[: self._MOST]].tolist()
        return best
