"""Humdrum **kern. Each kern spine is a voice, numbered from the top staff down."""

import html
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from musiclib.io.formats import kern_tokens, page
from musiclib.io.formats.assembly import Unfolding, as_written, assemble
from musiclib.io.formats.page import Bar, Direction, Note, SlurEnd
from musiclib.io.store.files import check_matches
from musiclib.music.bars import EPSILON
from musiclib.music.errors import MAX_CELLS, MAX_NOTES, InputError, check_limit
from musiclib.music.notation import Clef, Dynamic, KeyChange, Part, Syllable, Tempo, WrittenBar
from musiclib.music.piece import Piece
from musiclib.music.repeats import playing_order

_KERN, _DYNAMICS, _LYRICS = "**kern", "**dynam", ("**text", "**silbe")
_HAIRPINS = {"<": "<", ">": ">", "[": "|", "]": "|"}
_ORDINALS = {"1st": 1, "first": 1, "2nd": 2, "second": 2, "3rd": 3, "third": 3}
_MAX_SIGNS = 3 * MAX_NOTES
_MAX_SPINES = 1000
_MAX_SECTIONS = 2000


@dataclass(slots=True)
class _Spine:
    kind: str
    voice: int = 0  # lyrics and dynamics belong to the kern spine on their left
    verse: int = 0
    free_at: float = 0.0
    drums: bool = False


@dataclass
class _Player:
    name: str = ""
    instrument: int | None = None
    part: str = ""  # as in "*part1", which the staves of one player share


class _Score:
    """The spines in play, and the bars read so far."""

    def __init__(self, tokens: list[str]) -> None:
        self.players = [_Player() for _ in range(tokens.count(_KERN))]
        self.spines: list[_Spine] = []
        voice = len(self.players)
        for token in tokens:
            voice -= token == _KERN
            self.spines.append(_Spine(""))
            self._declare(self.spines[-1], token, min(voice, len(self.players) - 1))
        self.bars = [Bar()]
        self.time = 0.0
        self.in_closed_bars = 0  # notes and marks
        self.sections: list[str] = []
        self.labels: set[str] = set()
        self.in_variants: set[str] = set()  # named by other lists, such as "*>norep[A,B]"
        self.is_expanded = False
        self.key: str | None = None  # the first that is named
        self.named_key: str | None = None
        self.sharps: int | None = None

    def _declare(self, spine: _Spine, kind: str, voice: int) -> None:
        check_limit(len(self.spines), _MAX_SPINES, "spines")
        spine.kind, spine.voice = kind, voice
        if kind in _LYRICS:
            spine.verse = 1 + max(other.verse for other in self.spines if other.voice == voice)

    def close_bar(self) -> None:
        if self.time:
            self.bars[-1].length = self.time
            self.in_closed_bars += len(self.bars[-1].notes) + len(self.bars[-1].marks)
            self.bars.append(Bar(self.bars[-1].metre))
            for spine in self.spines:
                spine.free_at -= self.time
            self.time = 0.0

    def bar_line(self, tokens: list[str]) -> None:
        self.close_bar()
        bar = self.bars[-1]
        for token in {token for spine, token in zip(self.spines, tokens) if spine.kind == _KERN}:
            line = kern_tokens.bar_line(token)
            if line.number is not None:
                bar.number = max(line.number, bar.number or 0)
            bar.opens |= line.opens
            if len(self.bars) > 1:
                bar.signs |= line.signs
                self.bars[-2].plays = 2 if line.closes else self.bars[-2].plays

    def interpretations(self, tokens: list[str]) -> None:
        spines: list[_Spine] = []
        for index, (spine, token) in enumerate(zip(self.spines, tokens)):
            if token == "*^":
                spines += [spine, replace(spine)]
            elif token == "*+":
                spines += [spine, _Spine("", spine.voice)]
            elif token == "*v" and index and tokens[index - 1] == "*v":
                spines[-1].free_at = max(spines[-1].free_at, spine.free_at)
            elif token != "*-":
                spines.append(spine)
            if token == _KERN and not spine.kind:
                self.players.append(_Player())
                self._declare(spine, token, len(self.players) - 1)
            elif token.startswith("**") and not spine.kind:
                self._declare(spine, token, spine.voice)
            elif spine.kind == _KERN and len(token) > 2:
                self._interpret(spine, token[1:])
        if tokens.count("*x") == 2 and len(spines) == len(tokens):
            left, right = (index for index, token in enumerate(tokens) if token == "*x")
            spines[left], spines[right] = spines[right], spines[left]
        check_limit(len(spines), _MAX_SPINES, "spines")
        self.spines = spines

    def _interpret(self, spine: _Spine, text: str) -> None:
        player = self.players[spine.voice]
        match kern_tokens.interpretation(text):
            case "metre", metre:
                self.close_bar()
                self.bars[-1].metre = metre
            case "key", key:
                self.key, self.named_key = self.key or key, key
                self._mark_key()
            case "signature", sharps:
                self.sharps = sharps
                self._mark_key()
            case "tempo", speed:
                self.bars[-1].marks.append(Tempo(self.time, speed))
            case "clef", clef:
                spine.drums = False
                self.bars[-1].marks.append(Clef(self.time, spine.voice, clef))
            case "drums", _:
                spine.drums = True
            case "expansion", sections:
                self.sections = list(sections)
            case "variant", sections:
                self.in_variants.update(sections)
            case "section", name:
                self.close_bar()
                self.labels.add(name)
                self.bars[-1].part = name
            case "thru", _:
                self.is_expanded = True
            case "name", (name, instrument):
                player.name = name or player.name
                player.instrument = player.instrument if instrument is None else instrument
            case "part", part:
                player.part = part

    def _mark_key(self) -> None:
        key = kern_tokens.key_with_signature(self.named_key, self.sharps)
        self.bars[-1].marks.append(KeyChange(self.time, key))

    def comment(self, line: str) -> None:
        """Follow words such as "Fine". After a double bar they belong to the bar before."""
        for token in line.split("\t"):
            if sign := page.sign_in(kern_tokens.words(token)):
                bar = self.bars[-1]
                after_line = len(self.bars) > 1 and (bar.signs or self.bars[-2].plays > 1)
                looks_back = sign not in ("segno", "coda") and "LO:" not in token
                if after_line and looks_back and not self.time:
                    self.bars[-2].marks.append(Direction(self.bars[-2].length, 0, sign))
                else:
                    bar.marks.append(Direction(self.time, 0, sign))

    def data(self, tokens: list[str]) -> None:
        """Read one line of notes, and move on to when the first of them ends."""
        time, bar = self.time, self.bars[-1]
        now, soonest, shortest = time + EPSILON, math.inf, None
        for spine, token in zip(self.spines, tokens):
            if token == ".":
                pass
            elif spine.kind == _KERN:
                length, tones, slurs = kern_tokens.event(token)
                spine.free_at = time + length
                if shortest != 0:
                    shortest = length
                for duration, pitch, morphetic, tied, held in () if spine.drums else tones:
                    bar.notes.append(
                        Note(time, duration, pitch, spine.voice, morphetic, tied, held)
                    )
                for name, opens in slurs:
                    bar.marks.append(SlurEnd(time, spine.voice, (spine.voice, name), opens))
            else:
                self._beside_notes(spine, token)
            if now < spine.free_at < soonest:
                soonest = spine.free_at
        if self.in_closed_bars + len(bar.notes) + len(bar.marks) > _MAX_SIGNS:
            check_limit(math.inf, _MAX_SIGNS, "notes and marks")
        if shortest and soonest < math.inf:  # a line with a grace note takes no time
            self.time = soonest

    def _beside_notes(self, spine: _Spine, token: str) -> None:
        marks = self.bars[-1].marks
        if spine.verse and (text := html.unescape(token).lstrip("-")).strip("|%_ "):
            marks.append(Syllable(self.time, spine.voice, spine.verse, text))
        elif spine.kind == _DYNAMICS:
            for mark in re.findall(r"[pmfsrz]+|[<>\[\]]", token[:40]):
                if mark in _HAIRPINS or page.is_dynamic(mark):
                    marks.append(Dynamic(self.time, spine.voice, _HAIRPINS.get(mark, mark)))
            if sign := page.sign_in(token):
                marks.append(Direction(self.time, 0, sign))

    def parts(self) -> list[Part]:
        parts = []
        for before, player in zip([_Player(), *self.players], self.players):
            is_piano = len(self.players) <= 3 and player.instrument == before.instrument == 0
            joined = player.part == before.part if player.part else is_piano
            parts.append(Part(player.instrument, joined))
        return parts


def _turn(name: str, main: str) -> int:
    """The turn for which a section such as "A2" or "2nd ending" ends the section `main`; or 0."""
    if match := re.fullmatch(r"(.+?)\W?([1-9])", name):
        return int(match[2]) if match[1] == main or "ending" in match[1].lower() else 0
    return _ORDINALS.get(name.lower().partition(" ")[0], 0)


def _mark_endings(bars: Sequence[Bar]) -> None:
    """Sections named as endings are endings, if the first of them closes a repeat."""
    starts = [index for index, bar in enumerate(bars) if bar.part]
    main, previous = "", 0
    for start, stop in zip(starts, [*starts[1:], len(bars)]):
        name = bars[start].part or ""
        turn = _turn(name, main)
        if turn != previous + 1 or (turn == 1 and bars[stop - 1].plays == 1):
            main, turn = name, 0
        for bar in bars[start:stop] if turn else ():
            bar.endings = (turn,)
        previous = turn
    page.shorten_last_endings(bars)


def _by_list(score: _Score, bars: Sequence[WrittenBar]) -> list[int]:
    """Follow the expansion list. A section that no list names comes once after its neighbour."""
    present = dict.fromkeys(bar.part for bar in bars if bar.part)
    check_limit(len(present) + len(score.sections), _MAX_SECTIONS, "sections")
    route = [name for name in score.sections if name in present]
    first_endings = {bar.part for bar in bars if 1 in bar.endings}
    for before, name in zip([None, *present], present):
        if name not in route and name not in score.in_variants:
            turns = [at + 1 for at, played in enumerate(route) if played == before] or [0]
            is_last = name == next(reversed(present))
            route.insert(len(route) if is_last else turns[0 if name in first_endings else -1], name)
    return playing_order([WrittenBar(bar.number, bar.length, part=bar.part) for bar in bars], route)


def _parse(text: str) -> tuple[_Score, list[str]]:
    score, titles, also = None, list[str](), list[str]()
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        line = line.strip()
        if not line:
            continue
        first = line[0]
        if first == "!":
            if line.startswith(("!!!OTL", "!!!OTA", "!!!OTP")):  # title, alternative, popular
                name = html.unescape(line.partition(":")[2].strip())
                (titles if line[5] == "L" else also).append(name)
            elif score and not line.startswith("!!!"):
                score.comment(line)
            continue
        tokens = re.split(r"\t+", line) if "\t\t" in line else line.split("\t")
        try:
            if score is None:
                score = _Score(tokens) if _KERN in tokens else None
            elif len(tokens) != len(score.spines):
                if not score.spines:
                    raise InputError("a second piece starts here; save each in a file of its own")
                raise InputError(f"{len(tokens)} columns where {len(score.spines)} are expected")
            elif first == "=":
                score.bar_line(tokens)
            elif first == "*":
                score.interpretations(tokens)
            else:
                score.data(tokens)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    if score is None:
        raise InputError("there is no **kern spine")
    if score.spines:
        raise InputError("the file is cut short: its spines do not end with *-")
    return score, list(dict.fromkeys(filter(None, titles + also))) or [""]


def read(text: str, *, repeats: bool) -> Piece:
    """One piece. An expansion list such as ``*>[A,A,B]`` takes the place of repeat signs."""
    check_limit(max(map(text.count, "\r\n")), 2 * MAX_NOTES, "lines")
    check_limit(text.count("\t"), MAX_CELLS, "cells")
    check_matches(r"\d\.{0,4}[a-gA-G]", text, MAX_NOTES, "notes in a piece")
    score, (title, *other_titles) = _parse(text)
    score.close_bar()
    bars = page.without_last(score.bars)
    unfold: Unfolding = playing_order
    if score.is_expanded:
        for bar in bars:
            bar.opens, bar.plays = False, 1
            bar.marks = [mark for mark in bar.marks if not isinstance(mark, Direction)]
    else:
        _mark_endings(bars)
        page.open_implied_repeats(bars)
        if score.sections and set(score.sections) <= score.labels:
            unfold = partial(_by_list, score)
    return assemble(
        [bars],
        unfold if repeats else as_written,
        parts=score.parts(),
        key=score.key,
        title=title,
        other_titles=tuple(other_titles),
        voices=tuple(player.name for player in score.players),
    )
