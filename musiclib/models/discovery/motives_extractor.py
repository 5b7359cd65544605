"""MotivesExtractor (Nieto and Farbood 2014), for symbolic music.

Repeats are diagonal paths in a self-similarity matrix of chroma frames.
"""

import numpy as np

from musiclib.encoding.kernels import kernel
from musiclib.music.errors import InputError
from musiclib.music.pattern import Pattern
from musiclib.music.piece import Piece

MAX_FRAMES = 12_000  # the matrix takes 4 * frames**2 bytes


def chromagram(piece: Piece, hop: float) -> np.ndarray:
    """Unit vectors of the pitch classes that sound in each frame of `hop` quarter notes."""
    notes = piece.array
    start = (notes["onset"] - notes["onset"][0]) / hop
    first = np.floor(start + 1e-6).astype(int)
    stop = np.maximum(np.ceil(start + notes["duration"] / hop - 1e-6).astype(int), first + 1)
    if stop.max() > MAX_FRAMES:
        raise InputError(f"{stop.max():,} frames are more than the limit of {MAX_FRAMES:,}")
    changes = np.zeros((stop.max() + 1, 12), np.float32)
    np.add.at(changes, (first, notes["pitch"] % 12), 1)
    np.add.at(changes, (stop, notes["pitch"] % 12), -1)
    chroma = changes.cumsum(axis=0)[:-1]
    return chroma / np.maximum(np.linalg.norm(chroma, axis=1, keepdims=True), 1e-9)


@kernel(fastmath=True)
def self_similarity(chroma: np.ndarray, window: int) -> np.ndarray:
    """The best, over 12 transpositions, of the cosines averaged along `window` diagonal cells.

    The filter comes before the choice (Müller and Clausen 2007), or any two single notes would
    match. Two silent frames are alike.
    """
    count = len(chroma)
    twice, silent = np.concatenate((chroma, chroma), axis=1), chroma.sum(axis=1) == 0
    matrix, sums = np.zeros((count, count), np.float32), np.zeros((count + 1, 12), np.float32)
    for lag in range(count):
        for frame in range(count - lag):
            for shift in range(12):
                sums[frame + 1, shift] = sums[frame, shift] + (
                    silent[frame] and silent[frame + lag]
                )
            for tone in range(12):
                if chroma[frame, tone]:
                    for shift in range(12):
                        sums[frame + 1, shift] += (
                            chroma[frame, tone] * twice[frame + lag, tone + shift]
                        )
        for frame in range(count - lag):
            low, high = max(frame - window // 2, 0), min(frame - window // 2 + window, count - lag)
            best = np.float32(0)
            for shift in range(12):
                best = max(best, sums[high, shift] - sums[low, shift])
            matrix[frame, frame + lag] = matrix[frame + lag, frame] = best / (high - low)
    return matrix


@kernel
def _paths(matrix: np.ndarray, threshold: float, shortest: int, tolerance: int) -> list:
    """Runs above the main diagonal that dip below the threshold for at most `tolerance` cells."""
    paths = [(0.0, 0, 0, 0)][:0]
    for lag in range(shortest, len(matrix) - shortest + 1):
        start, last, total = -1, -1, 0.0
        for frame in range(len(matrix) - lag + tolerance + 1):
            if frame < len(matrix) - lag and matrix[frame, frame + lag] >= threshold:
                start, total = (frame, 0.0) if start < 0 else (start, total)
                last, total = frame, total + matrix[frame, frame + lag]
            if start >= 0 and (frame - last > tolerance or last - start + 1 == lag):
                if last - start + 1 >= shortest:
                    paths.append((total, start, start + lag, last - start + 1))
                start = -1
    return paths


def _overlap(first: tuple[int, int], second: tuple[int, int]) -> float:
    both = min(first[1], second[1]) - max(first[0], second[0])
    return both / max(first[1] - first[0], second[1] - second[0])


def extract(
    piece: Piece,
    limit: int = 12,
    *,
    hop: float = 0.5,
    window: int = 8,
    threshold: float = 0.85,
    shortest: int = 8,
    tolerance: int = 2,
) -> list[Pattern]:
    """Trace paths from the strongest down, and group those whose segments coincide.

    `hop` is in quarter notes; `window`, `shortest` and `tolerance` are in frames.
    """
    matrix = self_similarity(chromagram(piece, hop), window)
    frames = np.floor((piece.array["onset"] - piece.array["onset"][0]) / hop + 1e-6)
    groups: list[tuple[float, list[tuple[int, int]]]] = []
    for score, *starts, size in sorted(
        _paths(matrix, threshold, shortest, tolerance), reverse=True
    )[:3000]:
        pair = [(start, start + size) for start in starts]
        if min(np.diff(np.searchsorted(frames, pair)).ravel()) < 3:
            continue
        for _, segments in groups:
            if any(_overlap(new, old) > 0.75 for new in pair for old in segments):
                segments += [
                    new for new in pair if all(_overlap(new, old) < 0.25 for old in segments)
                ]
                break
        else:
            groups += [(score, pair)] * (len(groups) < limit)
    return [
        Pattern(piece, [np.arange(*np.searchsorted(frames, span)) for span in sorted(spans)], score)
        for score, spans in groups
    ]
