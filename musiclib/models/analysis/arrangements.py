"""Other settings of a piece with a known tune, so that a model meets many textures.

The tune is voice 0 of the notes that are given and of those that are returned.
"""

import numpy as np

from musiclib.music.melody import paced_top_line
from musiclib.music.melody_cues import pace

_FIGURES = ((0, 2, 1, 2), (0, 1, 2), (0, 1, 2, 1), (0, 2), (0, 1, 2, 3))


def in_order(notes: np.ndarray) -> np.ndarray:
    """The notes sorted as a piece's are, but with no regard to their voices."""
    return notes[np.lexsort((notes["duration"], notes["pitch"], notes["onset"]))]


def as_written(notes: np.ndarray) -> np.ndarray:
    """A performance with its onsets on a grid of semiquavers, and short rests filled."""
    notes = notes.copy()
    shift = np.angle(np.exp(8j * np.pi * notes["onset"]).sum()) / (8 * np.pi)
    notes["onset"] = np.round(4 * (notes["onset"] - shift)) / 4
    notes["duration"] = np.ceil(4 * notes["duration"] - 0.2).clip(1) / 4
    for voice in np.unique(notes["voice"]):
        own = notes["voice"] == voice
        onset, duration = notes["onset"][own], notes["duration"][own]
        room = np.r_[onset, np.inf][np.searchsorted(onset, onset, "right")] - onset
        notes["duration"][own] = np.where((room > duration) & (room <= 1), room, duration)
    return notes


def as_played(notes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The notes with a player's uneven timing and touch, and at times the pedal."""
    notes, unit = notes.copy(), pace(notes)
    end = notes["onset"] + notes["duration"] * rng.uniform(0.6, 1.1, len(notes))
    if rng.random() < 0.4:
        pedal = unit * rng.choice([2, 4, 8])
        end = np.ceil(end / pedal) * pedal
    beats = np.arange(notes["onset"].min(), end.max() + 4 * unit, 2 * unit)
    rubato = np.cumsum(2 * unit * rng.lognormal(0, rng.uniform(0.02, 0.15), len(beats)))
    unevenness = rng.normal(0, unit * rng.uniform(0.01, 0.05), len(notes))
    notes["onset"] = np.interp(notes["onset"], beats, rubato) + unevenness
    notes["duration"] = np.maximum(np.interp(end, beats, rubato) - notes["onset"], unit / 10)
    return notes


def as_solo(notes: np.ndarray) -> np.ndarray:
    """As for one pianist: nothing lies above the tune, and the upper line fills its long rests."""
    notes = in_order(notes)
    tune = notes[notes["voice"] == 0]
    begun = np.searchsorted(tune["onset"], notes["onset"], "right")
    last_end = np.r_[-np.inf, tune["onset"] + tune["duration"]][begun]
    next_onset = np.r_[tune["onset"], np.inf][begun]
    in_rest = (notes["onset"] >= last_end) & (next_onset - last_end > 6 * pace(notes))
    top = paced_top_line(notes)
    notes["voice"][top[in_rest[top]]] = 0
    is_below = notes["pitch"] < tune["pitch"][np.maximum(begun - 1, 0)]
    return notes[in_rest | is_below | (notes["voice"] == 0)]


def _broken(notes: np.ndarray, step: float, rng: np.random.Generator) -> np.ndarray:
    """A voice's chords as an Alberti bass or a like figure."""
    onsets, first, size = np.unique(notes["onset"], return_index=True, return_counts=True)
    times = np.arange(onsets[0], onsets[-1] + step / 2, step)
    chord = np.searchsorted(onsets, times + step / 100) - 1
    figure = np.resize(_FIGURES[rng.integers(len(_FIGURES))], len(times))
    broken = notes[first[chord] + figure % size[chord]]
    broken["onset"], broken["duration"] = times, step
    return broken


def _second(tune: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Thirds, sixths or octaves below some or all of the tune's notes."""
    scale = np.argsort(-np.bincount(tune["pitch"] % 12, minlength=12), kind="stable")[:7]
    second = tune[rng.random(len(tune)) < rng.uniform(0.3, 1.5)]
    lower = second["pitch"] - rng.choice([3, 8, 12])
    second["pitch"] = np.where(np.isin(lower % 12, scale), lower, lower - 1)
    return second


def _with_ostinato(notes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The notes and a further voice, mostly above the tune, that keeps to one short figure."""
    tune, step = notes[notes["voice"] == 0], pace(notes) * rng.choice([0.5, 1, 2, 4])
    times = np.arange(notes["onset"][0], notes["onset"][-1] + step / 2, step)[: 2 * len(notes)]
    figure = rng.choice(tune["pitch"], rng.integers(1, 7)) + rng.choice([-12, 0, 12, 12, 24, 24])
    ostinato = np.resize(tune, len(times))
    ostinato["onset"], ostinato["duration"] = times, step
    ostinato["pitch"], ostinato["voice"] = np.resize(figure, len(times)), notes["voice"].max() + 1
    notes = np.concatenate([notes, ostinato])
    notes["pitch"][notes["voice"] == 0] -= 12 * (rng.random() < 0.35)  # as a tenor would sing it
    return in_order(notes)


def _accompaniment(notes: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Some of the other voices, of which those in block chords may be played in other ways."""
    others = np.unique(notes["voice"])[1:]
    chosen = others[rng.random(len(others)) < 0.7]
    parts = []
    for voice in chosen if len(chosen) else others[-1:]:
        own = notes[notes["voice"] == voice]
        lowest = np.diff(own["onset"], prepend=-np.inf) > 0
        if lowest.mean() > 0.4 or rng.random() < 0.3:
            own["pitch"] += rng.choice([-12, 0, 12], p=[0.12, 0.8, 0.08])
            parts.append(own)
            continue
        step = float(np.exp2(np.round(np.log2(pace(notes)) + rng.uniform(-0.7, 1))))
        figure, bass = _broken(own, step, rng), own[lowest]
        bass["pitch"] -= 12
        figure["pitch"] += rng.choice([0, 12, 36], p=[0.65, 0.25, 0.1])
        parts += [[figure], [figure, bass], [own, figure, bass], [bass]][rng.integers(4)]
    return parts


def rearranged(notes: np.ndarray, rng: np.random.Generator, ostinato: bool = False) -> np.ndarray:
    """The piece, or an excerpt, for other forces and in another manner, all by chance."""
    tune = notes[notes["voice"] == 0]
    parts = [tune, *_accompaniment(notes, rng)]
    if rng.random() < 0.15:
        parts.append(_second(tune, rng))
    for voice, part in enumerate(parts):
        part["voice"] = voice
    notes = in_order(np.concatenate(parts))
    size = int(np.exp(rng.uniform(np.log(12), np.log(400)))) if rng.random() < 0.3 else 1200
    entry = rng.choice(np.flatnonzero(notes["voice"] == 0))
    notes = notes[max(entry - size // 2, 0) :][:size]
    manner = rng.choice(["as it is", "written", "played"], p=[0.35, 0.35, 0.3])
    if manner == "written" and np.mean(np.round(notes["onset"] * 12, 3) % 1 == 0) < 0.9:
        notes = as_written(notes)
    if rng.random() < {"as it is": 0, "written": 0.6, "played": 0.9}[manner]:
        notes = as_solo(notes)
    elif ostinato and rng.random() < 0.3:
        notes = _with_ostinato(notes, rng)
    return in_order(as_played(notes, rng) if manner == "played" else notes)


def in_right_hand(notes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Whether each note is the tune's, or near enough to it for the same hand to play."""
    is_tune = notes["voice"] == 0
    tune = notes[is_tune]
    below = np.interp(notes["onset"], tune["onset"], tune["pitch"]) - notes["pitch"]
    return is_tune | (below <= rng.integers(5, 13))
