"""Humdrum **kern. Each kern spine is a voice, numbered from the top staff down."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from musiclib.io.formats.assembly import Bar, assemble
from musiclib.io.store.files import check_matches
from musiclib.music import harmony
from musiclib.music.bars import EPSILON, parse_metre
from musiclib.music.errors import MAX_CELLS, MAX_NOTES, InputError, check_limit
from musiclib.music.piece import Piece

_DURATION = re.compile(r"(\d+)(?:%(\d+))?")
_PITCH = re.compile(r"([a-gA-G])\1*")


@dataclass
class _Spine:
    voice: int | None  # None for lyrics, dynamics and the like
    free_at: float = 0.0


@lru_cache(8192)
def _event(token: str) -> tuple[float | None, int | None, int, bool]:
    """Duration (None if unstated), pitch (None for a rest), staff position and tie."""
    if "q" in token or "Q" in token:
        return 0.0, None, 0, False
    duration = None
    if match := _DURATION.search(token):
        wholes = 1 / int(match[1]) if int(match[1]) else 2 ** len(match[1])
        duration = 4 * wholes * int(match[2] or 1) * (2 - 0.5 ** token.count("."))
    name = _PITCH.search(token)
    if "r" in token or not name:
        if "r" not in token and duration is None:
            raise InputError(f"{token[:20]!r} is neither a note nor a rest")
        return duration, None, 0, False
    octave = len(name[0]) - 1 if name[1].islower() else -len(name[0])
    morphetic = 60 + 7 * octave + harmony.LETTERS.index(name[1].upper())
    pitch = harmony.natural_pitch(morphetic) + token.count("#") - token.count("-")
    return duration, pitch, morphetic, "[" in token or "_" in token


class _Score:
    """The spines in play, and the bars read so far."""

    def __init__(self, tokens: list[str]) -> None:
        count = tokens.count("**kern")
        numbers = iter(range(count - 1, -1, -1))
        self.spines = [_Spine(next(numbers) if token == "**kern" else None) for token in tokens]
        self.names = [""] * count
        self.bars = [Bar()]
        self.time = 0.0
        self.parts: list[str] = []
        self.key: str | None = None

    def close_bar(self) -> None:
        if self.time:
            self.bars[-1].length = self.time
            self.bars.append(Bar(self.bars[-1].metre))
            for spine in self.spines:
                spine.free_at -= self.time
            self.time = 0.0

    def bar_line(self, token: str) -> None:
        self.close_bar()
        style = re.sub(r"[^:|!]", "", token)
        if style.startswith(":") and len(self.bars) > 1:
            self.bars[-2].plays = 2
        self.bars[-1].opens |= style.endswith(":")

    def interpretations(self, tokens: list[str]) -> None:
        spines: list[_Spine] = []
        for index, (spine, token) in enumerate(zip(self.spines, tokens)):
            if token == "*^":
                spines += [spine, replace(spine)]
            elif token == "*+":
                spines += [spine, _Spine(None)]
            elif token == "*v" and index and tokens[index - 1] == "*v":
                spines[-1].free_at = max(spines[-1].free_at, spine.free_at)
            elif token != "*-":
                spines.append(spine)
            if spine.voice is not None:
                self._interpret(spine.voice, token)
        if tokens.count("*x") == 2 and len(spines) == len(tokens):
            left, right = (index for index, token in enumerate(tokens) if token == "*x")
            spines[left], spines[right] = spines[right], spines[left]
        self.spines = spines

    def _interpret(self, voice: int, token: str) -> None:
        if match := re.fullmatch(r"\*M(\d+/\d+)", token):
            parse_metre(match[1])
            self.close_bar()
            self.bars[-1].metre = match[1]
        elif match := re.fullmatch(r"\*([A-Ga-g])([#-]?):(\w*)", token):
            mode = match[3] if match[3] in harmony.MODES else ""
            mode = mode or ("m" if match[1].islower() else "")
            self.key = self.key or match[1].upper() + match[2].replace("-", "b") + mode
        elif match := re.fullmatch(r"\*>\[(.*)\]", token):
            self.parts = match[1].split(",")
        elif token.startswith("*>") and "[" not in token:
            self.close_bar()
            self.bars[-1].part = token[2:]
        elif token.startswith('*I"'):
            self.names[voice] = token[3:]

    def notes(self, tokens: list[str]) -> None:
        graces = False
        for spine, token in zip(self.spines, tokens):
            if spine.voice is None or token == ".":
                continue
            events = [_event(part) for part in token.split()]
            length = events[0][0] if events else None
            if length is None:
                raise InputError(f"{token[:20]!r} has no duration")
            graces = graces or not length
            spine.free_at = self.time + length
            for duration, pitch, morphetic, tie in events:
                if pitch is not None:
                    note: list[Any] = [self.time, duration or length, pitch, spine.voice]
                    self.bars[-1].notes.append([*note, morphetic, tie])
        ahead = [spine.free_at for spine in self.spines if spine.free_at > self.time + EPSILON]
        sounded = any(t != "." and s.voice is not None for s, t in zip(self.spines, tokens))
        if ahead and sounded and not graces:
            self.time = min(ahead)


def read(text: str, *, repeats: bool) -> Piece:
    """One piece. An expansion list such as ``*>[A,A,B]`` takes the place of repeat signs."""
    check_limit(max(map(text.count, "\r\n")), 2 * MAX_NOTES, "lines")
    check_limit(text.count("\t"), MAX_CELLS, "cells")
    check_matches(r"\d\.*[a-gA-G]", text, MAX_NOTES, "notes in a piece")
    score, title = None, ""
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        if line.startswith("!!!OTL"):
            title = title or line.partition(":")[2].strip()
        if not line.strip() or line[0] == "!":
            continue
        tokens = re.split(r"\t+", line.strip())
        try:
            if score is None:
                score = _Score(tokens) if "**kern" in tokens else None
            elif not score.spines:
                raise InputError("a second piece starts here; save each in a file of its own")
            elif len(tokens) != len(score.spines):
                raise InputError(f"{len(tokens)} columns where {len(score.spines)} are expected")
            elif line[0] == "=":
                score.bar_line(tokens[0])
            elif line[0] == "*":
                score.interpretations(tokens)
            else:
                score.notes(tokens)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    if score is None:
        raise InputError("there is no **kern spine")
    if score.spines:
        raise InputError("the file is cut short: its spines do not end with *-")
    score.close_bar()
    if score.parts and set(score.parts) <= {bar.part for bar in score.bars}:
        for bar in score.bars:
            bar.plays = 1
    details = {"title": title, "key": score.key, "voices": tuple(score.names)}
    return assemble([score.bars], repeats=repeats, parts=score.parts, **details)
