"""`Piece.write`: the format follows the file's extension."""

from pathlib import Path

from musiclib.io.store.files import PathName, write_bytes
from musiclib.io.writers import midi, musicxml
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece


def write(piece: Piece, path: PathName) -> None:
    """Write MIDI or MusicXML, whole or not at all."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".mid", ".midi", ".musicxml", ".xml"):
        raise InputError(f"{path}: a piece can be written as .mid or .musicxml, not as {suffix!r}")
    write_bytes(path, midi.dumps(piece) if "mid" in suffix else musicxml.dumps(piece))
