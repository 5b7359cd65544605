"""`Piece.write`: the format follows the file's extension."""

from pathlib import Path

from musiclib.errors import InputError
from musiclib.io import midi, musicxml_writer
from musiclib.io.files import PathName, write_bytes
from musiclib.piece import Piece


def write(piece: Piece, path: PathName) -> None:
    """Write MIDI or MusicXML, whole or not at all."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".mid", ".midi", ".musicxml", ".xml"):
        raise InputError(f"{path}: a piece can be written as .mid or .musicxml, not as {suffix!r}")
    write_bytes(path, midi.dumps(piece) if "mid" in suffix else musicxml_writer.dumps(piece))
