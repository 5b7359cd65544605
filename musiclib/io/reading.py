"""`read`: files, folders and zips to a `Corpus`."""

import os
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from musiclib import parallel
from musiclib.io.formats import abc, kern, midi, musicxml, note_csv
from musiclib.io.store.files import PathName, blaming, read_bytes
from musiclib.io.tables import labels as labelling
from musiclib.io.tables.motif_table import read_motifs
from musiclib.io.text import decode
from musiclib.music.corpus import Corpus
from musiclib.music.errors import MAX_FILE_BYTES, MAX_ZIP_BYTES, InputError, check_limit
from musiclib.music.piece import Piece

_MIDI = (".kar", ".mid", ".midi", ".rmi")
_KERN = (".hum", ".kern", ".krn")
SUFFIXES = (".abc", ".csv", *_KERN, *_MIDI, ".musicxml", ".mxl", ".xml")
_UNREAD_MUSIC = (".mscz", ".mscx", ".sib", ".mus", ".musx", ".mei", ".ly", ".nwc", ".zip")
_BATCH_BYTES = 200_000  # a job's share of the files
_WORKERS_PAY_FROM = 6_000_000  # bytes; starting workers takes about as long as reading this


@dataclass
class _File:
    source: str  # as the user would find it
    name: str  # below the folder or zip
    path: Path | None = None
    data: bytes = b""
    size: int = 0
    pieces: list[tuple[str, Piece]] = field(default_factory=list)  # with each one's X: number
    faults: list[tuple[str, str]] = field(default_factory=list)


def _is_hidden(name: str) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) for part in name.split("/") if part != "..")


def _is_music(name: str) -> bool:
    return name.lower().endswith(SUFFIXES + _UNREAD_MUSIC) and not _is_hidden(name)


def _fault(source: str, error: InputError) -> tuple[str, str]:
    return source, str(error).removeprefix(f"{source}: ")


def _in_zip(path: Path, prefix: str) -> list[_File]:
    """The members of a zip, read in memory: nothing is ever unpacked to disk."""
    files = []
    with blaming(path), zipfile.ZipFile(path) as archive:
        members = [item for item in archive.infolist() if _is_music(item.filename)]
        check_limit(sum(item.file_size for item in members), MAX_ZIP_BYTES, "bytes unpacked")
        for item in sorted(members, key=lambda item: item.filename):
            parts = PurePosixPath(item.filename.replace("\\", "/")).parts
            name = "/".join(part for part in parts if part not in ("..", "/"))
            file = _File(f"{path}/{name}", prefix + name, size=item.file_size)
            try:
                with blaming(file.source):
                    check_limit(item.file_size, MAX_FILE_BYTES, "bytes in a file")
                    file.data = archive.read(item)
            except InputError as error:
                file.faults.append(_fault(file.source, error))
            files.append(file)
    return files


def _walk(folder: Path, seen: set[Path]) -> Iterator[tuple[Path, str]]:
    """Music files below a folder, through links but never twice; and unreadable folders."""
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield folder, error.strerror or "cannot be listed"
        return
    for entry in entries:
        if entry.is_dir() and not _is_hidden(entry.name):
            yield from _walk(Path(entry.path), seen)
        elif _is_music(entry.name):
            yield Path(entry.path), ""


def _find(paths: list[Path], leave: set[Path]) -> list[_File]:
    folders = [os.path.abspath(path if path.is_dir() else path.parent) for path in paths]
    root = os.path.commonpath(folders)
    files: list[_File] = []
    seen: set[Path] = set()
    for given in paths:
        for path, fault in _walk(given, seen) if given.is_dir() else [(given, "")]:
            name = os.path.abspath(path)[len(root) :].replace(os.sep, "/").lstrip("/")
            file = _File(str(path), name, path)
            if fault:
                file.faults.append((file.source, fault))
            elif any(path.name == table.name and path.resolve() == table for table in leave):
                continue
            elif path.suffix.lower() == ".zip":
                try:
                    files += _in_zip(path, "" if [path] == paths else f"{name[:-4]}/")
                    continue
                except InputError as error:
                    file.faults.append(_fault(file.source, error))
            elif path.is_file():
                file.size = path.stat().st_size
            files.append(file)
    return files


def _parse(suffix: str, data: bytes, repeats: bool) -> Piece:
    if suffix in _MIDI:
        return midi.read(data)
    if suffix in _KERN:
        return kern.read(decode(data), repeats=repeats)
    if suffix == ".csv":
        return note_csv.read(data)
    return musicxml.read(musicxml.unpack(data) if suffix == ".mxl" else data, repeats=repeats)


def _choose_voice(piece: Piece, voice: int | str | None) -> Piece:
    if voice is not None:
        names = [name.casefold() for name in piece.voices]
        present = sorted(set(piece.array["voice"].tolist()))
        wanted = str(voice).strip().casefold()
        number = names.index(wanted) if isinstance(voice, str) and wanted in names else voice
        if number not in present:
            choices = ", ".join(f"{n} {''.join(piece.voices[n : n + 1])}".strip() for n in present)
            raise InputError(f"there is no voice {voice!r}; the voices are {choices}")
        piece.melody_voice = int(number)
    return piece


def _load(file: _File, repeats: bool, voice: int | str | None) -> None:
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
        except InputError as error:
            file.faults.append(_fault(source, error))


def _load_all(files: list[_File], repeats: bool, voice: int | str | None) -> list[_File]:
    for file in files:
        try:
            if not file.faults:
                _load(file, repeats, voice)
        except InputError as error:
            file.faults.append(_fault(file.source, error))
        file.data = b""
    return files


def _batches(files: list[_File]) -> Iterator[list[_File]]:
    batch, size = [], 0
    for file in files:
        batch.append(file)
        size += file.size
        if size >= _BATCH_BYTES or file is files[-1]:
            yield batch
            batch, size = [], 0


def _name(files: list[_File]) -> list[Piece]:
    """Give the pieces distinct ids: the path, less any extension that is not needed."""
    stems = Counter(file.name.rpartition(".")[0] for file in files if file.pieces)
    used: Counter[str] = Counter()
    pieces = []
    for file in files:
        stem = file.name.rpartition(".")[0]
        for number, piece in file.pieces:
            name = (stem if stems[stem] == 1 else file.name) + (f"#{number}" if number else "")
            name = name.encode(errors="replace").decode()
            used[name] += 1
            piece.id = name if used[name] == 1 else f"{name}~{used[name]}"
            piece.source = file.source.encode(errors="replace").decode()
            piece.title = piece.title or piece.id.rpartition("/")[2]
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
    """Read MIDI, ABC, **kern, MusicXML and note CSV files.

    Parameters
    ----------
    source : a file, a folder, a zip, or a list of them.
    labels : ``"folder"``, ``"rhythm"`` (the ABC ``R:`` field), or the path of a table with a
        column of pieces and a column of labels.
    motifs : the path of a table of marked motifs; see `musiclib.read_motifs`.
    repeats : play repeats out; False keeps the written order.
    voice : the number (from 0) or name of the voice that has the melody; by default it is found.

    What cannot be read goes to ``corpus.skipped``, with one warning. If nothing can be read,
    the result is an `InputError`.
    """
    given = [source] if isinstance(source, str | os.PathLike) else list(source)
    paths = [Path(path).expanduser() for path in given]
    if not paths:
        raise InputError("the list of files is empty")
    table = None if labels in (None, "folder", "rhythm") else Path(labels or "").expanduser()
    if table and not table.is_file():
        raise InputError(f"labels={str(labels)!r} is not 'folder', 'rhythm' or an existing table")
    leave = {Path(path).expanduser().resolve() for path in (table, motifs) if path}

    files = _find(paths, leave)
    light = sum(file.size for file in files) < _WORKERS_PAY_FROM
    jobs = [(batch, repeats, voice) for batch in _batches(files)]
    files = [
        file for done in parallel.run(_load_all, jobs, "reading", light=light) for file in done
    ]
    pieces, skipped = _name(files), [fault for file in files for fault in file.faults]
    if not pieces:
        nothing = (str(given[0]), f"there are no music files ({' '.join(SUFFIXES)})")
        more = f" (and {len(skipped) - 1} more could not be read)" if len(skipped) > 1 else ""
        raise InputError("{}: {}".format(*(skipped or [nothing])[0]) + more)

    unmatched: list[tuple[int, str, str]] = []
    if table:
        with blaming(table):
            found, unmatched = labelling.from_table(pieces, table)
    elif labels == "folder":
        found = labelling.from_folders([piece.source for piece in pieces])
    else:
        found = [(piece.label or "").lower() if labels else None for piece in pieces]
    for piece, label in zip(pieces, labelling.unify(found)):
        piece.label = label

    remarks = []
    if skipped:
        remarks.append(f"{len(skipped)} could not be read and were skipped (see corpus.skipped)")
    if unmatched:
        remarks.append(f"{len(unmatched)} label rows name no piece (see corpus.unmatched)")
    if remarks:
        warnings.warn(f"Read {len(pieces)} pieces; {'; '.join(remarks)}.", stacklevel=2)
    marked = read_motifs(motifs, pieces) if motifs else None
    return Corpus(pieces, skipped=skipped, motifs=marked, unmatched=unmatched)
