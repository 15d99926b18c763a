"""Pictures of a profile."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogFormatter

from seqbits.formats.tracks.bed import Feature
from seqbits.report.genome_axes import DPI, WIDTH, label_positions, save, shortened
from seqbits.report.profile_views import View

_PROFILE, _ALONE, _REGION = "#1f5c99", "#a9b1bc", "#d1495b"
_CANDIDATE, _FEATURE, _INK = "#f6d98a", "#2a8a6e", "#39424e"
# In inches. Fixed margins are several times quicker than a layout engine.
_LEFT, _RIGHT, _TOP, _ABOVE_ROW, _BELOW_ROW = 0.65, 0.35, 0.35, 0.27, 0.3
_LETTERS_ACROSS = 170
# In bits: the heights of the rows of marks beneath a curve.
_REGION_LANE, _FEATURE_LANE, _LABEL_LANE = -0.13, -0.37, -0.52


@dataclass(frozen=True)
class Layers:
    """What is drawn with every view."""

    threshold: float
    features: Mapping[str, Sequence[Feature]]


def draw_views(
    path: Path, views: Sequence[View], alone: Sequence[View], layers: Layers, *, one_scale: bool
) -> None:
    """Draw a row for each view. `alone` holds the same views without the reference, if any."""
    row_height = 1.35 if len(views) <= 8 else 0.8
    pitch = _ABOVE_ROW + row_height + _BELOW_ROW
    height = _TOP + pitch * len(views) + 0.05
    figure = Figure(figsize=(WIDTH, height), dpi=DPI)
    longest = max(view.range.end for view in views)
    for row, view in enumerate(views):
        # A record that would shrink to a sliver gets a tenth of the width, and its own scale.
        share = max(view.range.end / longest, 0.1) if one_scale else 1
        bottom = height - _TOP - pitch * (row + 1) + _BELOW_ROW
        width = share * (WIDTH - _LEFT - _RIGHT)
        axes = figure.add_axes((_LEFT / WIDTH, bottom / height, width / WIDTH, row_height / height))
        behind = [alone[row]] if alone else []
        _draw_frame(axes, view, behind, layers, share, whole=one_scale)
        for unaided in behind:
            _draw_curve(axes, unaided, _ALONE)
        _draw_curve(axes, view, _PROFILE)
        _draw_marks(axes, view)
        _draw_features(axes, view, layers.features.get(view.range.name, ()), share)
    _draw_legend(figure, views, layers, compared=bool(alone))
    save(figure, path)


def draw_records(path: Path, lengths: Sequence[int], means: Sequence[float]) -> None:
    """All the records of a draft assembly, by length and mean."""
    figure = Figure(figsize=(WIDTH, 3.6), dpi=DPI, layout="constrained")
    axes = figure.add_subplot()
    opacity = float(np.clip(30 / len(lengths) ** 0.5, 0.1, 0.8))
    axes.plot(lengths, means, ".", color=_PROFILE, markersize=5, markeredgewidth=0, alpha=opacity)
    axes.set(
        xscale="log", xlabel="record length (bases)", ylabel="mean bits a base", ylim=(0, None)
    )
    # The default labels of a log axis are set by a parser that threads cannot share.
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter(LogFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    save(figure, path)


def _draw_frame(
    axes: Axes, view: View, behind: Sequence[View], layers: Layers, share: float, *, whole: bool
) -> None:
    name, start, end = view.range
    title = shortened(name) + ("" if whole else f":{start + 1:,}-{end:,}")
    axes.set_title(title, loc="left", y=1, pad=4, fontsize=10, weight="bold", parse_math=False)
    top = 1.05 * max(np.nanmax(shown.most, initial=2.05) for shown in [view, *behind])
    axes.set(xlim=(start, end), ylim=(_LABEL_LANE - 0.3 if layers.features else -0.25, top))
    axes.set_yticks(range(0, int(top) + 1, int(top) // 4 + 1))
    axes.set_ylabel("bits", fontsize=9)
    label_positions(axes.xaxis, end - start, round(12 * share), start=start)
    axes.tick_params(labelsize=8, length=2, colors=_INK)
    axes.spines[["top", "right"]].set_visible(False)
    axes.axhline(layers.threshold, color=_REGION, linewidth=0.6, linestyle="--")


def _draw_curve(axes: Axes, view: View, colour: str) -> None:
    axes.fill_between(
        view.positions, view.least, view.most, color=colour, linewidth=0.6, alpha=0.35
    )
    axes.plot(view.positions, view.mean, color=colour, linewidth=0.8)


def _draw_marks(axes: Axes, view: View) -> None:
    _draw_lane(axes, view.regions[["start", "end"]].tolist(), _REGION_LANE, _REGION)
    for candidate in view.candidates:
        if candidate.is_best_centromere:
            axes.axvspan(candidate.start, candidate.end, color=_CANDIDATE, alpha=0.6, zorder=0)


def _draw_features(axes: Axes, view: View, features: Sequence[Feature], share: float) -> None:
    _, start, end = view.range
    shown = [
        Feature(max(feature.start, start), min(feature.end, end), shortened(feature.name))
        for feature in features
        if feature.end > start and feature.start < end
    ]
    _draw_lane(axes, [feature[:2] for feature in shown], _FEATURE_LANE, _FEATURE)
    # The longest features are named first, and any name that would touch another is left out.
    letter = (end - start) / (_LETTERS_ACROSS * share)
    taken: list[tuple[float, float]] = []
    for feature in sorted(shown, key=lambda feature: feature.start - feature.end)[:200]:
        half = (len(feature.name) + 2) * letter / 2
        middle = min(max((feature.start + feature.end) / 2, start + half), end - half)
        if feature.name and all(abs(middle - other) >= half + reach for other, reach in taken):
            taken.append((middle, half))
            axes.text(
                middle,
                _LABEL_LANE,
                feature.name,
                ha="center",
                va="top",
                size=7,
                color=_FEATURE,
                parse_math=False,
            )


def _draw_lane(axes: Axes, spans: Sequence[tuple[int, int]], height: float, colour: str) -> None:
    # Marks are widened to a pixel, and joined where they touch, so any number of them is quick.
    left, right = axes.get_xlim()
    pixels = int(axes.bbox.width)
    edges = (np.array(spans).reshape(-1, 2) - left) / (right - left) * pixels
    depth = np.zeros(pixels + 1, np.int64)
    np.add.at(depth, np.floor(edges[:, 0]).clip(0, pixels).astype(int), 1)
    np.add.at(depth, np.ceil(edges[:, 1]).clip(0, pixels).astype(int), -1)
    runs = np.flatnonzero(np.diff(depth.cumsum() > 0, prepend=False)).reshape(-1, 2)
    lines = [[(x, height) for x in run] for run in left + runs * (right - left) / pixels]
    axes.add_collection(LineCollection(lines, colors=colour, linewidths=5, capstyle="butt"))


def _draw_legend(figure: Figure, views: Sequence[View], layers: Layers, *, compared: bool) -> None:
    handles = [
        Line2D([], [], color=_PROFILE, label="given the reference" if compared else "profile"),
        *([Line2D([], [], color=_ALONE, label="alone")] if compared else []),
        Line2D([], [], color=_REGION, linewidth=0.8, linestyle="--", label="threshold"),
        Patch(color=_REGION, label="region"),
    ]
    if any(c.is_best_centromere for view in views for c in view.candidates):
        handles.append(Patch(color=_CANDIDATE, label="best centromere candidate"))
    if layers.features:
        handles.append(Patch(color=_FEATURE, label="annotation"))
    figure.legend(handles=handles, loc="upper right", ncols=len(handles), frameon=False, fontsize=9)
