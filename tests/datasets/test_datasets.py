"""The named corpora, and downloads against a server on loopback."""

import hashlib
import threading
from collections import Counter
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest
from conftest import needs_downloads

import musiclib as ml
from musiclib.datasets import synthetic
from musiclib.datasets.downloads import fetch
from musiclib.datasets.patterns import load_patterns


def test_bundled_corpora(ryans):
    counts = {"reel": 439, "hornpipe": 249, "jig": 234, "strathspey": 49, "clog": 37}
    assert (len(ryans), dict(Counter(ryans.labels).most_common(5))) == (1059, counts)
    assert len(ml.load_dataset("oneills")) == 2009
    essen = ml.load_dataset("essen")
    assert (len(essen), sum(essen.labels == "kinder")) == (8514, 213)
    assert essen.table.id.is_unique
    with pytest.raises(ml.InputError, match="choose from ryans"):
        ml.load_dataset("rians")


def test_bundled_music_in_parts():
    choral = ml.load_dataset("choral")
    assert all(45 <= count <= 55 for count in Counter(choral.labels).values())
    assert all(len(set(piece.array["voice"])) > 1 for piece in choral)
    assert choral.table.id.is_unique
    assert all(mass.startswith("Missa") for mass in choral.with_labels(["Palestrina"]).groups)
    assert len(ml.load_dataset("chorales")) == 364


@needs_downloads
@pytest.mark.parametrize(
    ("name", "count", "labels"),
    [("pianist8", 411, 8), ("emopia", 1078, 4), ("quartets", 363, 3), ("josquin-larue", 331, 2)],
)
def test_downloaded_music_in_parts(name, count, labels):
    corpus = ml.load_dataset(name)
    assert (len(corpus) + len(corpus.skipped), len(set(corpus.labels))) == (count, labels)


@needs_downloads
@pytest.mark.parametrize(
    ("name", "piece", "work"),
    [
        ("emopia", "Q3/Q3_0lEL_XHyhuU_3", "0lEL_XHyhuU"),
        ("quartets", "Beethoven/quartet06-4a", "quartet06"),
        ("josquin-larue", "LaRue/Rue1006c-Missa_Conceptio_tua-Credo", "Rue1006"),
    ],
)
def test_a_piece_belongs_to_its_work(name, piece, work):
    assert ml.load_dataset(name)[piece].group == work


@needs_downloads
def test_nottingham():
    corpus = ml.load_dataset("nottingham")
    assert len(corpus) == 1037
    assert corpus["jigs_simple_chords_4"].metre == "6/8"  # its first track says 4/4
    assert all(set(piece.line["voice"]) == {0} for piece in corpus)
    assert sum(bool(piece.chords) for piece in corpus) == 1023
    piece = corpus["hpps_simple_chords_1"]
    assert (piece.pickup, piece.melody.duration[0], piece.harmony.chord[0]) == (1, 1, "G")


@needs_downloads
def test_every_mtc_ann_motif_has_its_stated_duration():
    corpus = ml.load_dataset("mtc-ann")
    stated = pd.read_csv(fetch("mtc-ann") / "MTC-ANN-motifs.csv").duration
    assert (len(corpus), len(set(corpus.labels)), len(stated)) == (360, 26, 1657)
    assert corpus.motifs.motif.nunique() == 102
    for (piece, _, start, end), duration in zip(corpus.motifs.values, stated, strict=True):
        first, last = corpus[piece].line[[start, end]]
        span = last["onset"] + last["duration"] - first["onset"]
        assert span == pytest.approx(float(Fraction(duration)), abs=0.01)


@needs_downloads
@pytest.mark.parametrize(("name", "count"), [("jkupdd", 10), ("bps-motif", 16)])
def test_annotated_patterns_lie_on_their_pieces_notes(name, count):
    annotated = load_patterns(name)
    assert len(annotated) == count
    for piece, patterns in annotated:
        assert list(piece.notes) == ["onset", "duration", "pitch", "velocity", "voice"]
        notes = set(zip(piece.notes.onset, piece.notes.pitch))
        points = [tuple(point) for own in patterns for each in own for point in each]
        assert sum(point in notes for point in points) > 0.99 * len(points)


def test_generated_stages(families):
    training, test = synthetic.stage_0()
    pitches = {(m, training[p].line["pitch"][a]) for p, m, a, _ in training.motifs.values}
    assert (len(training) + len(test), len(pitches)) == (100, 3)
    training, test = synthetic.stage_1(random_state=1)
    assert (len(training), len(test), set(test.motifs.motif)) == (200, 100, {"ran", "pat1", "pat2"})
    assert training.motifs.equals(synthetic.stage_1(random_state=1)[0].motifs)
    assert not training.motifs.equals(synthetic.stage_1(random_state=2)[0].motifs)
    training, test = synthetic.stage_2(families[:8], families[8:16], families.motifs.motif)
    assert set(training.motifs.motif) == set(families[:8].motifs.motif)
    assert set(test.motifs.motif) == set(families[8:16].motifs.motif)


@pytest.fixture
def registry(tmp_path, monkeypatch):
    content = b"X:1\nK:C\nCDEF|"

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(
                {"/wrong": content.lower(), "/dropped": content[:4]}.get(self.path, content)
            )

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    checksum, address = (
        hashlib.sha256(content).hexdigest(),
        f"http://127.0.0.1:{server.server_port}",
    )
    for name in ("good", "wrong", "dropped"):
        (tmp_path / f"{name}.txt").write_text(f"{name}/a.abc sha256:{checksum} {address}/{name}")
    monkeypatch.setenv("MUSICLIB_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield tmp_path
    server.shutdown()
    server.server_close()


def test_a_download_is_checked_and_mended(registry):
    path = fetch("good", registry) / "a.abc"
    path.write_text("half")
    assert len(ml.read(fetch("good", registry))[0].notes) == 4


@pytest.mark.parametrize("name", ["wrong", "dropped"])
def test_a_failed_download_leaves_nothing(registry, name):
    with pytest.raises(ml.InputError, match=f"'{name}' needs http://127.0.0.1.*MUSICLIB_DATA"):
        fetch(name, registry)
    assert not [path for path in (registry / "cache").rglob("*") if path.is_file()]
