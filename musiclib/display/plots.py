"""Figures that several notebooks share."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import ConnectionPatch, Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from musiclib.display.style import GREY, PALETTE
from musiclib.music.harmony import pitch_name
from musiclib.music.piece import Piece


def name_pitches(axis: Any) -> None:
    """Label a matplotlib x or y axis with pitch names."""
    axis.set_major_locator(MaxNLocator(8, integer=True))
    axis.set_major_formatter(FuncFormatter(lambda pitch, _: pitch_name(round(pitch))))


def piano_roll(
    notes: pd.DataFrame,
    note_colours: Any = GREY,
    *,
    legend: Mapping[Any, str] | None = None,
    title: str = "",
    axis: Axes | None = None,
) -> Axes:
    """Notes as bars of time against pitch, in one colour or a colour each."""
    axis = axis or plt.subplots(figsize=(10, 3.2))[1]
    left, pitch = notes["onset"].to_numpy(), notes["pitch"].to_numpy()
    right = left + np.maximum(notes["duration"].to_numpy(), 0.05)
    corners = [(left, pitch - 0.5), (right, pitch - 0.5), (right, pitch + 0.5), (left, pitch + 0.5)]
    boxes = list(np.transpose(corners, (2, 0, 1)))
    axis.add_collection(PolyCollection(boxes, facecolors=note_colours, edgecolors="w", lw=0.2))
    axis.autoscale_view()
    axis.set(xlabel="time (quarter notes)", ylabel="pitch", title=title)
    name_pitches(axis.yaxis)
    if legend:
        patches = [Patch(color=colour) for colour in legend.values()]
        axis.legend(patches, list(map(str, legend)), loc="upper left", bbox_to_anchor=(1, 1))
    return axis


def confusion(
    counts: np.ndarray, classes: Sequence[Any], *, title: str = "", axis: Axes | None = None
) -> Axes:
    """A confusion matrix, shaded by each true class's shares."""
    axis = axis or plt.subplots(figsize=(6, 5))[1]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axis.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    if len(classes) <= 30:
        axis.set_xticks(range(len(classes)), list(map(str, classes)), rotation=40, ha="right")
        axis.set_yticks(range(len(classes)), list(map(str, classes)))
    if len(classes) <= 12:
        for (row, column), count in np.ndenumerate(counts):
            ink = "white" if shares[row, column] > 0.5 else "black"
            axis.text(column, row, f"{count:.0f}", ha="center", va="center", color=ink)
    axis.set(xlabel="heard as", ylabel="labelled", title=title)
    return axis


def intervals(table: pd.DataFrame, measure: str, label: str) -> Axes:
    """A point and its interval (columns `measure`, low and high) for each row of a table."""
    axis = plt.subplots(figsize=(8, 0.9 + 0.32 * len(table)))[1]
    errors = np.abs([table[measure] - table["low"], table["high"] - table[measure]])
    axis.errorbar(table[measure], range(len(table)), xerr=errors, fmt="o")
    names = [", ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in table.index]
    axis.set_yticks(range(len(table)), names)
    axis.set(xlabel=label, ylim=(len(table) - 0.5, -0.5))
    axis.grid(axis="x", alpha=0.3)
    return axis


def alignment(first: Piece, second: Piece, pairs: pd.DataFrame, *, notes: int = 100) -> Figure:
    """Draw the first `notes` of two melodies, with a line between each pair of `TuneIndex.align`.

    >>> import musiclib as ml
    >>> first, second = ml.Piece.from_abc("GABd e2dB"), ml.Piece.from_abc("CDEG AcGE")
    >>> pairs = ml.TuneIndex().fit([first, second]).align(first, second)
    >>> figure = alignment(first, second, pairs)  # a notebook draws it
    """
    pairs = pairs[(pairs["first"] < notes) & (pairs["second"] < notes)]
    figure, axes = plt.subplots(2, figsize=(10, 5))
    middles = []
    for axis, piece, side in zip(axes, (first, second), ("first", "second")):
        melody = piece.melody.head(notes)
        same = melody.index.isin(pairs[side][pairs["same_pitch"]])
        piano_roll(melody, np.where(same, PALETTE[0], GREY).tolist(), axis=axis)
        axis.set(ylabel=textwrap.shorten(piece.title or piece.id, 28, placeholder="…"))
        axis.patch.set_visible(False)
        middles.append(
            np.c_[melody["onset"] + melody["duration"] / 2, melody["pitch"]][pairs[side]]
        )
    axes[0].set(xlabel="")
    for above, below in zip(*middles):
        ends = (above, below, axes[0].transData, axes[1].transData)
        figure.add_artist(ConnectionPatch(*ends, color=GREY, lw=0.4, zorder=-1, in_layout=False))
    return figure
