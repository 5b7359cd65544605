"""`Piece.write` and `Corpus.write`: the format follows the file's extension."""

from collections.abc import Sequence
from pathlib import Path

from musiclib.io.store.files import PathName, write_bytes
from musiclib.io.writers import abc, musicxml
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece


def write(piece: Piece, path: PathName) -> None:
    """Write ABC, MIDI or MusicXML, whole or not at all."""
    suffix = Path(path).suffix.lower()
    if suffix == ".abc":
        write_book([piece], path)
    elif suffix in (".mid", ".midi"):
        from musiclib.io.writers import midi

        write_bytes(path, midi.dumps(piece))
    elif suffix in (".musicxml", ".xml"):
        write_bytes(path, musicxml.dumps(piece))
    else:
        raise InputError(
            f"{path}: a piece can be written as .abc, .mid or .musicxml, not as {suffix!r}"
        )


def write_book(pieces: Sequence[Piece], path: PathName) -> None:
    """Write an ABC tunebook, whole or not at all."""
    suffix = Path(path).suffix.lower()
    if suffix != ".abc":
        raise InputError(
            f"{path}: a corpus can be written as .abc, not as {suffix!r}; "
            "write each piece to its own file, or keep them all with musiclib.save_corpus"
        )
    if not pieces:
        raise InputError(f"{path}: there are no pieces to write")
    write_bytes(path, abc.dumps(pieces))
