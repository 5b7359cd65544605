"""Turning bytes into text, for every reader."""

from codecs import BOM_UTF8


def decode(data: bytes, *, legacy: str = "windows-1252") -> str:
    """Text from UTF-8, UTF-16 or else the `legacy` encoding, less any byte order mark.

    >>> decode("Sí Bheag".encode("cp1252")), decode("Dvořák".encode("utf-16"))
    ('Sí Bheag', 'Dvořák')
    """
    if data.removeprefix(BOM_UTF8).isascii():
        return data.decode("utf-8-sig")  # which spares a new process the import
    from bs4.dammit import UnicodeDammit

    # Tried in order, after any mark. Latin-1 takes the five bytes that Windows-1252 lacks.
    return UnicodeDammit(data, user_encodings=["utf-8", legacy, "latin-1"]).unicode_markup or ""
