"""How many bundled tunes keep their notes through ABC, for our reader and for abc2midi."""

import subprocess
from dataclasses import replace

import numpy as np
import symusic

import musiclib as ml
from benchmarks.inputs import SCRATCH
from musiclib.datasets.named import bundled_folder

BOOKS = ("ryansMammoth", "oneills1850", "airdsAirs", "essenFolksong")


def _same(notes: list[tuple[int, float, float]], tune: ml.Piece, tolerance: float) -> bool:
    own = sorted(tune.array[["pitch", "onset", "duration"]].tolist())
    return len(notes) == len(own) and np.allclose(sorted(notes), own, rtol=0, atol=tolerance)


def _played(number: int) -> list[tuple[int, float, float]]:
    tracks = symusic.Score(SCRATCH / f"book{number}.mid").to("quarter").tracks
    return [(note.pitch, note.time, note.duration) for track in tracks for note in track.notes]


def _main() -> None:
    print("| Collection | Tunes | Read back | Played by abc2midi |\n|---|---|---|---|")
    for book in BOOKS:
        # abc2midi would strum the chord symbols.
        tunes = ml.Corpus(replace(tune, symbols=()) for tune in ml.read(bundled_folder(book)))
        tunes.write(SCRATCH / "book.abc")
        back = (
            t.array[["pitch", "onset", "duration"]].tolist() for t in ml.read(SCRATCH / "book.abc")
        )
        kept = sum(_same(notes, tune, 1e-6) for notes, tune in zip(back, tunes, strict=True))
        subprocess.run(["abc2midi", "book.abc"], cwd=SCRATCH, check=True, capture_output=True)
        played = sum(_same(_played(number), tune, 0.02) for number, tune in enumerate(tunes, 1))
        print(f"| {book} | {len(tunes):,} | {kept:,} | {played:,} |", flush=True)


_main()
