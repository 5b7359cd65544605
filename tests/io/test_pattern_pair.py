"""Scerri's pairs of files."""

from musiclib.io.pattern_pair import read_pairs, write_pairs


def test_scerris_file_pair_is_read_back(tmp_path, families):
    write_pairs(families[:10], tmp_path)
    columns = ["motif", "start", "end"]
    assert read_pairs(tmp_path).motifs[columns].equals(families[:10].motifs[columns])
