"""What a listener recalls at each note: where the tune went when it was last at such a place."""

import numpy as np

from musiclib.encoding.kernels import kernel

MEMORY = 300  # notes
CUES = 14


@kernel
def recall(
    pitch: np.ndarray,
    origin: np.ndarray,
    length: np.ndarray,
    tick: np.ndarray,
    bars_ago: np.ndarray,
    reach: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Cues for each candidate interval of each note, and the earlier note most like this one.

    The cues have shape (notes, 2 * reach + 1, CUES), for intervals above `origin`. `bars_ago`
    holds, for four lags, the note that then sounded, or -1. A note's cues use its own length
    and place in the bar, but only earlier pitches; its likest note does not use its length.
    """
    count, width = len(pitch), 2 * reach + 1
    cues = np.zeros((count, width, CUES), np.float32)
    likest = np.full(count, -1)
    exact, shifted, loose = np.zeros((3, MEMORY + 1), np.float32)  # match scores, by lag
    low = high = pitch[0]
    for note in range(1, count):
        here, base, best = cues[note], reach - origin[note], 0.0
        low, high = min(low, pitch[note - 1]), max(high, pitch[note - 1])
        for lag in range(1, min(note, MEMORY) + 1):
            then = note - lag
            if then:
                same = pitch[then - 1] == pitch[note - 1]
                step = pitch[then - 1] - origin[then - 1] == pitch[note - 1] - origin[note - 1]
                rhythm = length[then - 1] == length[note - 1]
                exact[lag] = (exact[lag] + 1) * same
                shifted[lag] = (shifted[lag] + 1) * step * rhythm
                loose[lag] = 0.8 * loose[lag] + 0.7 * same + 0.3 * rhythm
            in_place = tick[then] == tick[note]
            if loose[lag] + in_place > best:
                best, likest[note] = loose[lag] + in_place, then
            fit = (loose[lag] + in_place + (length[then] == length[note])) / 7
            at = base + pitch[then]
            if 0 <= at < width:
                here[at, 0] += 1
                here[at, 1] += 3 / (lag + 1)
                here[at, 2] += exact[lag] >= 1
                here[at, 3] += exact[lag] >= 2
                here[at, 4] = max(here[at, 4], min(exact[lag], 12))
                here[at, 5] += 30 * fit**6
                here[at, 6] += in_place * (1 if then else 3)
            at = reach + pitch[then] - origin[then]
            if then and 0 <= at < width:
                here[at, 7] = max(here[at, 7], min(shifted[lag], 12))
                here[at, 8] += (shifted[lag] >= 1) * in_place
        for cue, then in enumerate(bars_ago[note]):
            if 0 <= then < note and 0 <= base + pitch[then] < width:
                here[base + pitch[then], 9 + cue] = 2
        for at in range(width):
            here[at, 13] = max(at - base - high, low - at + base, 0)
            for cue in range(CUES):
                if here[at, cue]:
                    here[at, cue] = np.log1p(here[at, cue])
    return cues, likest
