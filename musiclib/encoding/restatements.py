"""Passages that only say again what has been said, as a repeat played out does."""

from collections import defaultdict

import numpy as np

SHORTEST = 10  # events in a repeat
ALWAYS = 64  # events from which a passage is a repeat however long ago it was heard
SHARE = 0.7  # of the events since its first hearing; first and second endings take the rest
_TRIED = 12  # earlier hearings; more occur only in an ostinato


def _common_length(events: np.ndarray, earlier: int, start: int) -> int:
    """For how many events the passages at two places agree, without overlapping."""
    room = min(start - earlier, len(events) - start)
    size = 256
    while True:
        size = min(size, room)
        differ = events[earlier : earlier + size] != events[start : start + size]
        if differ.any():
            return int(differ.argmax())
        if size == room:
            return room
        size *= 8


def first_hearings(events: np.ndarray) -> np.ndarray:
    """For each event (a 64-bit code), its own position, or that of the event that it repeats.

    >>> first_hearings(np.r_[0:10, 0:10, 99]).tolist()[8:]
    [8, 9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 20]
    """
    first = np.arange(len(events))
    text = events.astype(np.int64).tobytes()
    heard: dict[bytes, list[int]] = defaultdict(list)
    resume = 0
    for start in range(len(events) - SHORTEST + 1):
        places = heard[text[8 * start : 8 * (start + SHORTEST)]]
        if places and start >= resume:
            longest, source = 0, 0
            for earlier in places[-_TRIED:]:
                needed = max(SHORTEST, min(int(SHARE * (start - earlier)), ALWAYS), longest + 1)
                passage = text[8 * earlier : 8 * min(earlier + needed, start)]
                if len(passage) == 8 * needed and text.startswith(passage, 8 * start):
                    longest, source = _common_length(events, earlier, start), earlier
            if longest:
                first[start : start + longest] = first[source : source + longest]
                resume = start + longest
        places.append(start)
    return first
