"""Damaged, hostile and oversized files give an `InputError`, and cost nothing else."""

import contextlib
import shutil
import subprocess
import sys
import warnings
import zipfile

import pandas as pd
import pytest
from conftest import CASES
from hypothesis import given, settings
from hypothesis import strategies as st

import musiclib as ml
from musiclib.datasets.named import bundled_folder


@pytest.fixture(scope="module")
def samples(tmp_path_factory, dances):
    folder = tmp_path_factory.mktemp("samples")
    ml.read(CASES / "chord-symbols.abc")[0].write(folder / "a.musicxml")
    ml.save(ml.TuneIndex().fit(dances[:2]), folder / "a.musiclib")
    ml.save_corpus(dances[:2], folder / "a.parquet")
    (folder / "a.csv").write_text("0,60,60,1,0\n1,62,61,0.5,0\n1.5,64,62,2,1\n")
    cases = ["endings.abc", "tunebook.abc", "tie-chain.krn", "melody-after-chords.MID"]
    paths = [
        *folder.iterdir(),
        *(CASES / name for name in cases),
        bundled_folder("bach/bwv66.6.mxl"),
    ]
    return {path.name: path.read_bytes() for path in sorted(paths)}


@settings(max_examples=1000)
@given(data=st.data())
def test_damage_raises_input_error_and_nothing_else(tmp_path, samples, data):
    name = data.draw(st.sampled_from(sorted(samples)))
    content = bytearray(samples[name])
    place = st.integers(0, len(content) - 1)
    for at, byte in data.draw(st.lists(st.tuples(place, st.integers(0, 255)), max_size=4)):
        content[at] = byte
    (tmp_path / name).write_bytes(content[: data.draw(st.none() | place)])
    load = {"musiclib": ml.load, "parquet": ml.load_corpus}.get(name.partition(".")[2], ml.read)
    try:
        with warnings.catch_warnings(action="ignore"):
            result = load(tmp_path / name)
    except ml.InputError as error:
        assert name in str(error)
    else:
        if load is ml.read:
            assert all(len(piece.melody) for piece in result)
            assert not [cause for cause in result.skipped.cause if "fault in musiclib" in cause]


@given(st.text("CDEFz^_=,'/0123:|[]()<>-&!\"{}Z \n", max_size=30))
@settings(max_examples=500)
def test_any_typing_gives_ordered_notes_or_an_input_error(text):
    with contextlib.suppress(ml.InputError):
        assert ml.Piece.from_abc(text).notes.onset.is_monotonic_increasing


def test_a_bad_file_costs_only_itself(tmp_path, capfd):
    for name in ("chord-symbols.abc", "cut-short.mid", "tie-chain.krn"):
        shutil.copy(CASES / name, tmp_path)
    with pytest.raises(ml.InputError, match=r"cut-short\.mid: the file is cut short"):
        ml.read(CASES / "cut-short.mid")
    with pytest.warns(UserWarning) as caught:
        corpus = ml.read(tmp_path)
    assert (len(corpus), len(caught)) == (2, 1)
    assert corpus.skipped.source.tolist() == [str(tmp_path / "cut-short.mid")]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.abc", "", "empty"),
        ("a.abc", "Just words.", "no tune"),
        ("a.abc", "X:1\nK:C\nz4|", "no pitched notes"),
        ("a.abc", "X:1\nC D|E F|G A|", "no K: line"),
        ("a.mid", "Just words.", "not a MIDI file"),
        ("a.krn", "**kern\n4c\n", "cut short"),
        ("a.xml", "<html/>", "not MusicXML"),
        ("a.csv", "file,label\na,jig\n", "not a table of notes"),
        ("a.csv", "0,60,60,1,0\n1,x,60,1,0\n", "row 2"),
        ("a.pdf", "%PDF", "format"),
        ("a.zip", "PK", "damaged"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(ml.InputError, match=f"{name}: .*{cause}"):
        ml.read(tmp_path / name)


def test_missing_paths_and_empty_folders(tmp_path):
    with pytest.raises(ml.InputError, match="No such file"):
        ml.read(tmp_path / "gone")
    with pytest.raises(ml.InputError, match="no music files"):
        ml.read(tmp_path)


@pytest.mark.parametrize(
    "notes",
    [
        {"onset": [], "duration": [], "pitch": []},
        {"onset": [0], "pitch": [60]},
        {"onset": [0], "duration": [-1], "pitch": [60]},
        {"onset": [None], "duration": [1], "pitch": [60]},
        {"onset": [0], "duration": [1], "pitch": [60.5]},
        {"onset": [0], "duration": [1], "pitch": ["C4"]},
    ],
)
def test_bad_notes(notes):
    with pytest.raises(ml.InputError, match="mine"):
        ml.Piece.from_notes(pd.DataFrame(notes), id="mine")


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path):
    files = {
        "parts.abc": "X:1\nP:((A999)999)999\nK:C\nP:A\nC|",
        "rest.abc": "X:1\nK:C\nC|Z99999999999|",
        "long.abc": "X:1\nK:C\nC99999999|",
        "notes.abc": "X:1\nK:C\n" + "CDEF|" * 300_000,
        "repeat.xml": "<score-partwise><part><measure><barline><repeat direction='backward' "
        "times='999999999'/></barline></measure></part></score-partwise>",
        "bars.xml": "<score-partwise><part>" + "<measure/>" * 200_000,
        "notes.csv": "0,60,60,1,0\r" * 300_000,
        "wide.csv": "0," * 5_000_000,
        "notes.krn": "**kern\t**kern\n" + "8c\t8e\n" * 150_000,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with (tmp_path / "huge.mid").open("wb") as file:
        file.truncate(2**33)
    with zipfile.ZipFile(
        tmp_path / "bomb.mxl", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as zipped:
        zipped.writestr("a.xml", bytes(80 * 2**20))
    script = """
import pathlib, resource, sys, musiclib as ml
ml.read
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28,) * 2)
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        ml.read(path)
    except ml.InputError as error:
        print(error)
"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    assert done.stdout.count("too large: more than the limit") == 11, done


def test_a_file_cannot_make_us_read_or_write_another(tmp_path):
    (tmp_path / "secret.abh").write_text("T:Secret\nK:C\nCCCC|")
    (tmp_path / "a.abc").write_text(
        "X:1\nI:abc-include secret.abh\n%%abc-include secret.abh\nK:C\nD|"
    )
    assert ml.read(tmp_path / "a.abc").table[["title", "n_notes"]].values.tolist() == [["a", 1]]
    entity = f'<!DOCTYPE a [<!ENTITY x SYSTEM "{(tmp_path / "secret.abh").as_uri()}">]>'
    (tmp_path / "a.xml").write_text(f"{entity}<score-partwise>&x;</score-partwise>")
    with pytest.raises(ml.InputError, match="entity"):
        ml.read(tmp_path / "a.xml")
    (tmp_path / "in").mkdir()
    with zipfile.ZipFile(tmp_path / "in/a.zip", "w") as archive:
        archive.writestr("../escaped.abc", "X:1\nK:C\nC|")
    before = set(tmp_path.rglob("*"))
    assert ml.read(tmp_path / "in/a.zip")[0].id == "escaped"
    assert set(tmp_path.rglob("*")) == before
