"""The exceptions for bad input and for our own faults, and the limits of what is read."""

MAX_FILE_BYTES = 64 * 2**20
MAX_ZIP_BYTES = 2 * 2**30
MAX_NOTES = 200_000
MAX_QUARTERS = 200_000
MAX_PLAYED_BARS = 100_000
MAX_CELLS = 4_000_000  # in a table, or in the columns of a kern file


class InputError(ValueError):
    """A refusal of your input. The message names the input and the cause. It is a `ValueError`.

    >>> import musiclib as ml
    >>> try:
    ...     ml.Piece.from_notes({"onset": [0], "pitch": [60]}, id="my tune")
    ... except ml.InputError as error:
    ...     print(error)
    my tune: the notes have no column duration
    """


class InternalError(RuntimeError):
    """A fault in musiclib, met while reading a file that may well be sound.

    Please report it, with the file. Catching `InputError` does not hide it:

    >>> issubclass(InternalError, InputError)
    False
    """


def check_limit(amount: float, limit: int, unit: str) -> None:
    """Refuse `amount` if it is past `limit`."""
    if amount > limit:
        raise InputError(f"too large: more than the limit of {limit:,} {unit}")
