"""Turning bytes into text, for every reader."""

from bs4.dammit import UnicodeDammit

# Tried in order, after any byte order mark. Latin-1 takes the five bytes that Windows-1252 lacks.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]


def decode(data: bytes) -> str:
    """Text from UTF-8, UTF-16 or Windows-1252, less any byte order mark.

    >>> decode("Sí Bheag".encode("cp1252")), decode("Dvořák".encode("utf-16"))
    ('Sí Bheag', 'Dvořák')
    """
    return UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or ""
