"""Chords for a new tune, by a hidden Markov model of the chords in a class's examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from musiclib.encoding.keys import find_keys
from musiclib.encoding.viewpoints import Melodies
from musiclib.music import bars, harmony
from musiclib.music.piece import COLUMNS, Piece, note_array

Chord = tuple[int, str]  # the root's degree in the major scale of the tune, and the quality


def progressions(examples: Sequence[Piece]) -> list[list[Chord]]:
    """The named chords of each example that has some; none unless a third of them do."""
    found = []
    for piece, tonic in zip(examples, find_keys(examples).major.tolist()):
        chords = [(root, quality) for root, quality in piece.progression if quality != "5"]
        found.append([((root - tonic) % 12, quality) for root, quality in chords])
    found = [chords for chords in found if len(chords) > 1]
    return found if len(found) >= len(examples) / 3 else []


def harmonize(tune: Piece, examples: list[list[Chord]]) -> Piece:
    """The tune with a chord symbol and a block chord wherever the harmony changes."""
    final, sharps = harmony.parse_key(tune.key or "C")
    tonic, metre = sharps * 7 % 12, tune.metre or "4/4"
    degree = (final - tonic) % 12
    home = (degree, "" if degree in (0, 5, 7) else "m")
    counts = Counter(chord for chords in examples for chord in chords)
    chords = list(dict.fromkeys([home, *(chord for chord, _ in counts.most_common(10))]))
    moves = Counter(move for each in examples for move in pairwise(each))
    follow = np.array([[moves[before, after] + 1 for after in chords] for before in chords], float)
    follow = np.log(follow / follow.sum(axis=1, keepdims=True))
    tones = np.zeros((len(chords), 12))
    for row, (root, quality) in zip(tones, chords):
        row[(tonic + root + np.array(harmony.QUALITIES[quality])) % 12] = 1

    bar, pulse = bars.pulses(metre)[:2]
    step = pulse if bar == 2 * pulse and pulse >= 1.5 else bar
    times = np.arange(tune.pickup, tune.end - 0.01, step)
    barred = tune.line["onset"] >= tune.pickup
    line = tune.line[barred]
    weight = line["duration"] * (1 + Melodies([tune]).strength[barred])
    heard = np.zeros((len(times), 12))
    slot = np.searchsorted(times, line["onset"] + 1e-6) - 1
    np.add.at(heard, (slot, line["pitch"] % 12), weight)
    fit = 7 * (heard / np.maximum(heard.sum(axis=1, keepdims=True), 1e-9)) @ tones.T
    fit -= 0.7 * tones.sum(axis=1)
    fit[0, 0] += 2
    fit[-1, 0] += 100 * tones[0, tune.line["pitch"][-1] % 12]
    best, trail = fit[0], []
    for number, evidence in enumerate(fit[1:], 1):
        stay = 2.0 * (number * step % bar > 0)
        routes = best[:, None] + np.where(np.eye(len(chords)), stay - 1, follow)
        trail.append(routes.argmax(axis=0))
        best = routes.max(axis=0) + evidence
    path = [int(best.argmax())]
    for choices in reversed(trail):
        path.insert(0, int(choices[path[0]]))

    struck = [at for at in range(len(path)) if at * step % bar == 0 or path[at] != path[at - 1]]
    names = [
        harmony.NAMES[(tonic + chords[path[at]][0]) % 12] + chords[path[at]][1] for at in struck
    ]
    top = max(int(tune.line["pitch"].min()) - 1, 11)
    rows = [tuple(note) for note in tune.array[COLUMNS].tolist()]
    for name, (start, end) in zip(names, pairwise([*times[struck], tune.end])):
        rows += [
            (start, end - start, top - (top - t) % 12, 55, 1) for t in harmony.chord_tones(name)
        ]
    return replace(
        tune,
        array=note_array(*np.array(rows).T),
        symbols=tuple(zip(times[struck].tolist(), names)),
        voices=("Melody", "Chords"),
    )
