"""Fetching the files of a data set's registry, through pooch, into ``MUSICLIB_DATA``."""

import os
from pathlib import Path

import pooch

from musiclib.music.errors import InputError
from musiclib.parallel import progress

REGISTRIES = Path(__file__).with_name("registries")


def cache_folder() -> Path:
    """Where downloads are kept."""
    return Path(os.environ.get("MUSICLIB_DATA") or pooch.os_cache("musiclib")).expanduser()


def fetch(dataset: str, registries: Path = REGISTRIES) -> Path:
    """A data set's folder, with every file present and its checksum right.

    A folder that is already complete is never written to, so it may be read-only.
    """
    store = pooch.create(cache_folder(), base_url="")
    store.load_registry(registries / f"{dataset}.txt")
    pooch.get_logger().setLevel("WARNING")
    for name in progress(list(store.registry), f"fetching {dataset}"):
        try:
            store.fetch(name)
        except (OSError, ValueError) as error:
            cause = "its checksum is wrong" if "hash" in str(error) else type(error).__name__
            raise InputError(
                f"The data set {dataset!r} needs {store.get_url(name)}, which could not be "
                f"downloaded into {cache_folder()} ({cause}). Connect to the network, or set "
                f"MUSICLIB_DATA to a folder that holds {name}."
            ) from error
    return cache_folder() / dataset
