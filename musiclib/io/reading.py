"""`read`: files, folders and zips to a `Corpus`."""

import os
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from musiclib import parallel
from musiclib.io.formats import abc, kern, midi, musicxml, note_csv
from musiclib.io.sources import KERN, MIDI, SUFFIXES, MusicFile, as_text, find_files
from musiclib.io.store.files import PathName, blaming, read_bytes
from musiclib.io.tables import labels as labelling
from musiclib.io.tables.motif_table import read_motifs
from musiclib.io.text import decode
from musiclib.music.corpus import Corpus
from musiclib.music.errors import InputError, InternalError
from musiclib.music.piece import Piece

_BATCH_BYTES = 200_000  # a job's share of the files
_WORKERS_PAY_FROM = 6_000_000  # bytes; starting workers takes about as long as reading this


def _parse(suffix: str, data: bytes, repeats: bool) -> Piece:
    if suffix in MIDI:
        return midi.read(data)
    if suffix in KERN:
        return kern.read(decode(data), repeats=repeats)
    if suffix == ".csv":
        return note_csv.read(data)
    return musicxml.read(musicxml.unpack(data) if suffix == ".mxl" else data, repeats=repeats)


def _choose_voice(piece: Piece, voice: int | str | None) -> Piece:
    if voice is not None:
        piece.melody_voice = piece.find_voice(voice)
    return piece


def _load(file: MusicFile, repeats: bool, voice: int | str | None) -> None:
    suffix = PurePosixPath(file.name).suffix.lower()
    with blaming(file.source):
        data = read_bytes(file.path) if file.path else file.data
        if suffix not in SUFFIXES:
            raise InputError(f"the format is not one of {' '.join(SUFFIXES)}")
        if not data.strip():
            raise InputError("the file is empty")
        if suffix != ".abc":
            file.pieces.append(("", _choose_voice(_parse(suffix, data, repeats), voice)))
            return
        tunes = list(abc.split(decode(data)))
        if not tunes:
            raise InputError("there is no tune: no X: or K: line")
    for place, (number, lines) in enumerate(tunes, 1):
        number = (number or str(place)) if len(tunes) > 1 else ""
        source = f"{file.source}#{number}" if number else file.source
        try:
            with blaming(source):
                file.pieces.append((number, _choose_voice(abc.read(lines, repeats=repeats), voice)))
        except (InputError, InternalError) as error:
            file.faults.append((source, error))


def _load_all(files: list[MusicFile], repeats: bool, voice: int | str | None) -> list[MusicFile]:
    for file in files:
        try:
            if not file.faults:
                _load(file, repeats, voice)
        except (InputError, InternalError) as error:
            file.faults.append((file.source, error))
        file.data = b""
    return files


def _batches(files: list[MusicFile]) -> Iterator[list[MusicFile]]:
    batch, size = [], 0
    for file in files:
        batch.append(file)
        size += file.size
        if size >= _BATCH_BYTES or file is files[-1]:
            yield batch
            batch, size = [], 0


def _name(files: list[MusicFile]) -> list[Piece]:
    """Give the pieces distinct ids: the path, less any extension that is not needed."""
    stems = Counter(file.name.rpartition(".")[0] for file in files if file.pieces)
    used: Counter[str] = Counter()
    pieces = []
    for file in files:
        stem = file.name.rpartition(".")[0]
        for number, piece in file.pieces:
            name = (stem if stems[stem] == 1 else file.name) + (f"#{number}" if number else "")
            used[name] += 1
            piece.id = name if used[name] == 1 else f"{name}~{used[name]}"
            piece.source = as_text(file.source)
            piece.title = unicodedata.normalize("NFC", piece.title) or piece.id.rpartition("/")[2]
            pieces.append(piece)
    return pieces


def read(
    source: PathName | Iterable[PathName],
    *,
    labels: PathName | None = None,
    motifs: PathName | None = None,
    repeats: bool = True,
    voice: int | str | None = None,
) -> Corpus:
    """Read a corpus from MIDI, ABC, ``**kern``, MusicXML and note CSV files.

    What cannot be read goes to ``corpus.skipped``, with one warning. If nothing can be read,
    the result is an `InputError`, or an `InternalError` if the fault is musiclib's own.

    Parameters
    ----------
    source : a file, a folder (with its sub-folders), a zip, or a list of them.
    labels : where each piece's class comes from: ``"folder"`` (its sub-folder), ``"rhythm"`` (the
        ABC ``R:`` field), or the path of a table with a column of pieces, a column of labels and
        perhaps one of groups (``corpus.groups``).
    motifs : the path of a table of marked motifs; see `musiclib.read_motifs`.
    repeats : play repeats out; False keeps the written order.
    voice : the number (from 0) or name of the voice that has the melody; by default it is found.

    Examples
    --------
    >>> from musiclib.datasets.named import bundled_folder
    >>> files = sorted(bundled_folder("ryansMammoth").glob("Ac*.abc"))
    >>> read(files, labels="rhythm").table[["id", "label", "metre"]]
                     id     label metre
    0        AcaciaReel      reel   2/4
    1  AcrobatsHornpipe  hornpipe   2/2
    """
    given = [source] if isinstance(source, str | os.PathLike) else list(source)
    paths = [Path(path).expanduser() for path in given]
    if not paths:
        raise InputError("the list of files is empty")
    table = None if labels in (None, "folder", "rhythm") else Path(labels or "").expanduser()
    if table and not table.is_file():
        raise InputError(f"labels={str(labels)!r} is not 'folder', 'rhythm' or an existing table")
    leave = {Path(path).expanduser().resolve() for path in (table, motifs) if path}

    files = find_files(paths, leave)
    light = sum(file.size for file in files) < _WORKERS_PAY_FROM
    jobs = [(batch, repeats, voice) for batch in _batches(files)]
    files = [
        file for done in parallel.run(_load_all, jobs, "reading", light=light) for file in done
    ]
    pieces, faults = _name(files), [fault for file in files for fault in file.faults]
    ours = [error for _, error in faults if isinstance(error, InternalError)]
    if not pieces and not faults:
        raise InputError(f"{given[0]}: there are no music files ({' '.join(SUFFIXES)})")
    if not pieces:
        first = ours[0] if ours else faults[0][1]
        more = f" (and {len(faults) - 1} more could not be read)" if len(faults) > 1 else ""
        raise type(first)(f"{first}{more}") from first.__cause__
    skipped = [(as_text(name), str(error).removeprefix(f"{name}: ")) for name, error in faults]

    unmatched: list[tuple[int, str, str]] = []
    if table:
        with blaming(table):
            stated = labelling.from_table(pieces, table)
        found, unmatched = [stated.labels.get(row) for row in range(len(pieces))], stated.unmatched
        groups = labelling.unify([stated.groups.get(row) for row in range(len(pieces))])
        for piece, group in zip(pieces, groups):
            piece.group = group
    elif labels == "folder":
        found = labelling.from_folders([piece.source for piece in pieces])
    else:
        found = [(piece.label or "").lower() if labels else None for piece in pieces]
    for piece, label in zip(pieces, labelling.unify(found)):
        piece.label = label

    remarks = []
    if skipped:
        remarks.append(f"{len(skipped)} could not be read and were skipped (see corpus.skipped)")
    if ours:
        remarks.append(f"{len(ours)} of those met a fault in musiclib: please report it")
    if unmatched:
        remarks.append(f"{len(unmatched)} label rows name no piece (see corpus.unmatched)")
    if remarks:
        warnings.warn(f"Read {len(pieces)} pieces; {'; '.join(remarks)}.", stacklevel=2)
    marked = read_motifs(motifs, pieces) if motifs else None
    return Corpus(pieces, skipped=skipped, motifs=marked, unmatched=unmatched)
