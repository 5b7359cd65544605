"""Writing standard MIDI files, through symusic."""

import numpy as np
import symusic

from musiclib.music import bars, harmony
from musiclib.music.piece import Piece

CHORD_MARK = "chord "
_WRITTEN_TICKS = bars.TICKS // 2


def dumps(piece: Piece) -> bytes:
    """A type 1 file with a track a voice. Chord symbols become markers.

    The metre is stated again on a downbeat, which tells a reader where the bars fall.
    """
    notes = piece.array
    bar = bars.bar_length(piece.metre or "4/4")
    shift = np.ceil(max(-notes["onset"][0], 0) / bar) * bar

    def tick(times: np.ndarray | float) -> np.ndarray:
        return np.round((times + shift) * _WRITTEN_TICKS).astype(np.int32)

    score = symusic.Score(_WRITTEN_TICKS)
    score.tempos.append(symusic.Tempo(0, 120))
    if piece.metre:
        opening = [(-shift, piece.metre), (piece.pickup or bar, piece.metre)]
        if piece.bar_changes and piece.bar_changes[0][0] <= opening[1][0]:
            opening.pop()
        for time, metre in [*opening, *piece.bar_changes]:
            score.time_signatures.append(
                symusic.TimeSignature(tick(time), *bars.parse_metre(metre))
            )
    if piece.key and abs(sharps := harmony.parse_key(piece.key)[1]) <= 7:
        score.key_signatures.append(
            symusic.KeySignature(0, sharps, piece.key.endswith(("m", "min")))
        )
    for time, text in piece.symbols:
        score.markers.append(symusic.TextMeta(tick(time), CHORD_MARK + text))
    voices = np.unique(notes["voice"])
    for voice in voices:
        own = notes[notes["voice"] == voice]
        name = piece.voices[voice] if voice < len(piece.voices) else ""
        track = symusic.Track(name or (piece.title if len(voices) == 1 else ""))
        track.notes = symusic.Note.from_numpy(
            tick(own["onset"]),
            tick(own["onset"] + own["duration"]) - tick(own["onset"]),
            own["pitch"].astype(np.int8),
            np.clip(own["velocity"], 1, 127).astype(np.int8),
        )
        score.tracks.append(track)
    return score.dumps_midi()
