"""Finding the music files in folders and zips."""

import os
import unicodedata
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from musiclib.io.store.files import ZIP_ERRORS, blaming, parsing
from musiclib.io.text import decode
from musiclib.music.errors import (
    MAX_FILE_BYTES,
    MAX_ZIP_BYTES,
    InputError,
    InternalError,
    check_limit,
)
from musiclib.music.piece import Piece

MIDI = (".kar", ".mid", ".midi", ".rmi")
KERN = (".hum", ".kern", ".krn")
SUFFIXES = (".abc", ".csv", *KERN, *MIDI, ".musicxml", ".mxl", ".xml")
_UNREAD_MUSIC = (".mscz", ".mscx", ".sib", ".mus", ".musx", ".mei", ".ly", ".nwc", ".zip")
_PASSWORD_FLAG = 0x1
_UTF8_FLAG = 0x800


@dataclass
class MusicFile:
    """A file on disk or in a zip, and what has come of reading it."""

    source: str  # as the user would find it
    name: str  # below the folder or zip
    path: Path | None = None
    data: bytes = b""
    size: int = 0
    pieces: list[tuple[str, Piece]] = field(default_factory=list)  # with each one's X: number
    faults: list[tuple[str, Exception]] = field(default_factory=list)  # with each one's source


def as_text(name: str) -> str:
    """A file's name as text, even if the disk holds it in an older encoding."""
    return decode(name.encode("utf-8", "surrogateescape"))


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", as_text(name))


def _is_hidden(name: str) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) for part in name.split("/") if part != "..")


def _is_music(name: str) -> bool:
    return name.lower().endswith(SUFFIXES + _UNREAD_MUSIC) and not _is_hidden(name)


def _member_name(item: zipfile.ZipInfo) -> str:
    """Many programs write UTF-8 without its flag, and `zipfile` then takes it for DOS text."""
    name = item.filename
    if not item.flag_bits & _UTF8_FLAG and name == item.orig_filename:
        name = decode(name.encode("cp437"), legacy="cp437")
    parts = PurePosixPath(_composed(name).replace("\\", "/")).parts
    return "/".join(part for part in parts if part not in ("..", "/"))


def _in_zip(path: Path, prefix: str) -> list[MusicFile]:
    """The members of a zip, read in memory: nothing is ever unpacked to disk."""
    files = []
    with blaming(path), path.open("rb") as stream:
        with parsing(*ZIP_ERRORS):
            archive = zipfile.ZipFile(stream)
        members = [item for item in archive.infolist() if _is_music(item.filename)]
        check_limit(sum(item.file_size for item in members), MAX_ZIP_BYTES, "bytes unpacked")
        for item in sorted(members, key=_member_name):
            name = _member_name(item)
            file = MusicFile(f"{path}/{name}", prefix + name, size=item.file_size)
            try:
                with blaming(file.source), parsing(*ZIP_ERRORS):
                    check_limit(item.file_size, MAX_FILE_BYTES, "bytes in a file")
                    if item.flag_bits & _PASSWORD_FLAG:
                        raise InputError("it is locked with a password; unpack the zip first")
                    file.data = archive.read(item)
            except (InputError, InternalError) as error:
                file.faults.append((file.source, error))
            files.append(file)
    return files


def _walk(folder: Path, seen: set[Path]) -> Iterator[tuple[Path, str]]:
    """Music files below a folder, through links but never twice; and unreadable folders."""
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: _composed(entry.name))
    except OSError as error:
        yield folder, error.strerror or "cannot be listed"
        return
    for entry in entries:
        if entry.is_dir() and not _is_hidden(entry.name):
            yield from _walk(Path(entry.path), seen)
        elif _is_music(entry.name):
            yield Path(entry.path), ""


def find_files(paths: list[Path], leave: set[Path]) -> list[MusicFile]:
    """The music files at or below `paths`, in order, less those to `leave`."""
    folders = [os.path.abspath(path if path.is_dir() else path.parent) for path in paths]
    root = os.path.commonpath(folders)
    files: list[MusicFile] = []
    seen: set[Path] = set()
    for given in paths:
        for path, fault in _walk(given, seen) if given.is_dir() else [(given, "")]:
            name = _composed(os.path.abspath(path)[len(root) :]).replace(os.sep, "/").lstrip("/")
            file = MusicFile(str(path), name, path.absolute())
            if fault:
                file.faults.append((file.source, InputError(f"{file.source}: {fault}")))
            elif any(path.name == table.name and path.resolve() == table for table in leave):
                continue
            elif path.suffix.lower() == ".zip":
                try:
                    files += _in_zip(path, "" if [path] == paths else f"{name[:-4]}/")
                    continue
                except (InputError, InternalError) as error:
                    file.faults.append((file.source, error))
            elif path.is_file():
                file.size = path.stat().st_size
            files.append(file)
    return files
