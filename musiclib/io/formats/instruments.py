"""General MIDI programs for the instruments that scores name."""

import re
from functools import lru_cache

CHOIR = 52
# The start of a word in English, Italian, German or French, or a **kern code. The first fit counts.
_PROGRAMS = {
    r"harpsich|cemba|clavecin|virginal": 6,
    r"piano|fortepiano|klavier": 0,
    r"violon?e?c|cello|vlc\b|vc\b": 42,
    r"contrabass\b|contrabbass|double.?bass|kontrabass|contrebasse|violone\b|cbass": 43,
    r"viola|viole\b|bratsch|vla\b": 41,
    r"violi|violon|violn|fiddle|geige|vln\b": 40,
    r"english.?horn|cor anglais|corno inglese|cangl": 69,
    r"piccolo\b|picco\b": 72,
    r"recorder|blockfl|flauto dolce": 74,
    r"flute|flûte|flaut|flöte|flt\b|fife": 73,
    r"oboe|oboi|hautbois": 68,
    r"clarinet|klarinet|clar[st]?\b": 71,
    r"bassoon|fagot|basson": 70,
    r"sop\w* sax": 64,
    r"ten\w* sax": 66,
    r"bari\w* sax": 67,
    r"sax": 65,
    r"trombon|posaune|tromb\b": 57,
    r"trumpet|tromba|trompet|tromp\b": 56,
    r"horn|corn[oi]\b|cor\b": 60,
    r"tuba": 58,
    r"timpan|pauke": 47,
    r"harp\b|harfe|harpe|arpa": 46,
    r"bass guitar|electric bass": 33,
    r"guitar|gitarre|chitarra|guitr|lute\b|liuto": 24,
    r"organ|orgel|orgue": 19,
    r"accordion|akkordeon|concertina": 21,
    r"banjo": 105,
    r"bagpipe": 109,
    r"whistle": 78,
    r"choir|chorus|vocal|vox\b": CHOIR,
}


@lru_cache(256)
def program_of(name: str) -> int | None:
    """The program, from 0, of the instrument in a part's name.

    >>> program_of("Violino II"), program_of("Violoncello"), program_of("Part 1")
    (40, 42, None)
    """
    for words, program in _PROGRAMS.items():
        if re.search(rf"\b(?:{words})", name[:100], re.I):
            return program
    return None
