"""Holding typed settings against a schema, with a plain message for each mistake."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from pydantic import TypeAdapter, ValidationError

from musiclib.music.errors import InputError

_NOTHING = ("", "~", "null", "Null", "NULL")


@dataclass
class Settings:
    """Named settings, each with its schema. All are needed, unless they are `optional`."""

    kinds: dict[str, Any]
    optional: bool = False


@dataclass
class Entries:
    """Any number of entries, with a schema for their names and one for their values."""

    name: Any
    value: Any


def _nearest(word: object, choices: Iterable[str]) -> str:
    close = get_close_matches(str(word).lower(), list(choices), 1, 0.5)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(choices)}"


def _converted(value: Any, kind: Any, where: str) -> Any:
    try:
        return TypeAdapter(kind).validate_python(None if value in _NOTHING else value)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = (
            fault["msg"].removeprefix("Value error, ").replace("Input", "it").partition(", un")[0]
        )
        if fault["type"].startswith("bool"):
            cause = _nearest(value, ["true", "false"])
        raise InputError(f"{where} cannot be {fault['input']!r}: {cause}") from None


def _settings(value: dict[str, Any], schema: Settings, where: str) -> dict[str, Any]:
    prefix = f"{where}." if where else ""
    for name in value:
        if name not in schema.kinds:
            raise InputError(f"there is no setting {prefix}{name}: {_nearest(name, schema.kinds)}")
    for name in () if schema.optional else schema.kinds:
        if name not in value:
            raise InputError(f"the setting {prefix}{name} is missing")
    return {name: check(own, schema.kinds[name], prefix + name) for name, own in value.items()}


def check(value: Any, schema: Any, where: str = "") -> Any:
    """A value that was typed as text, converted as its schema says.

    A schema is `Settings`, `Entries`, a list of the schema of each item, a tuple of the words to
    choose from, or a type.

    >>> check({"rates": ["1e-3"]}, Settings({"rates": [float]}))
    {'rates': [0.001]}
    """
    if isinstance(schema, Settings | Entries) and not isinstance(value, dict):
        raise InputError(f"{where or 'the file'} needs lines of the form 'name: value' below it")
    if isinstance(schema, Settings):
        return _settings(value, schema, where)
    if isinstance(schema, Entries):
        return {
            check(name, schema.name, f"a name in {where}"): check(
                own, schema.value, f"{where}.{name}"
            )
            for name, own in value.items()
        }
    if isinstance(schema, list):
        if not isinstance(value, list):
            raise InputError(f"{where} must be a list, such as [{value}]")
        return [check(item, schema[0], where) for item in value]
    if isinstance(schema, tuple):
        if value not in schema:
            raise InputError(f"{where} cannot be {value!r}: {_nearest(value, schema)}")
        return value
    return _converted(value, schema, where)
