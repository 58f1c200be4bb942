"""Draw the report's plots as SVG. They use only what matplotlib 3.6 has."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from functools import partial

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hand_retarget.audit.gates.arms import target_errors
from hand_retarget.audit.gates.body import errors_m
from hand_retarget.audit.measurements import Measurements
from hand_retarget.audit.measures.contact import ObjectContact
from hand_retarget.audit.measures.grasp import Grasp
from hand_retarget.audit.measures.posture import Posture
from hand_retarget.audit.measures.stretches import runs
from hand_retarget.core.transforms import Array
from hand_retarget.episode.posed import PosedArms, PosedBody, PosedHand
from hand_retarget.robot.hand.profile import FINGER_NAMES

_PHASE_COLOURS = {"attach": "#fff1c9", "carry": "#dff2df", "place": "#dde9fb", "release": "#f6e0ef"}
_STYLE = {"font.size": 8, "text.parse_math": False, "svg.fonttype": "none", "lines.linewidth": 1.1}
_MOST_NAMED = 8
_MOST_BINS = 1000
_MOST_SHADED = 200


def plot(findings: Measurements) -> bytes:
    """Return one panel for each measurement, plotted against the frame number, with the grasp's windows shaded."""
    panels = list(_panels(findings))
    windows = findings.grasp.expected.windows if findings.grasp else []
    if len(windows) > _MOST_SHADED:
        windows = []
    svg = io.BytesIO()
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(10.5, 1.75 * len(panels) + 0.4))
        column = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
        figure.subplots_adjust(0.14, 0.4 / figure.get_figheight(), 0.8, 1 - 0.25 / figure.get_figheight(), hspace=0.3)
        for axes, (title, draw) in zip(column, panels, strict=True):
            for window in windows:
                label = window.phase if axes is column[0] else None
                axes.axvspan(window.start - 0.5, window.stop - 0.5, color=_PHASE_COLOURS[window.phase], label=label)
            draw(axes)
            axes.set_title(title, loc="left")
            axes.margins(x=0.0)
            handles, labels = axes.get_legend_handles_labels()
            entries = dict(zip(labels, handles, strict=True))  # One for each label.
            if entries:
                axes.legend(entries.values(), entries, loc="upper left", bbox_to_anchor=(1.0, 1.05), frameon=False)
        column[-1].set_xlabel("frame")
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def _panels(findings: Measurements) -> Iterator[tuple[str, Callable[[Axes], None]]]:
    grasp = findings.grasp
    if grasp:
        yield "Labels: expected (grey) and measured (blue)", partial(_labels, grasp)
        for side, contact in grasp.contacts.items():
            yield f"Signed distance of the {side} hand to the object, mm", partial(_gaps, grasp, contact)
    for body in findings.episode.parts_of(PosedBody):
        yield "Distance from the fitted human, mm", partial(_body_errors, body)
    for arms in findings.episode.parts_of(PosedArms):
        yield "Distance of the flange from its target, mm", partial(_arm_errors, arms)
    for side, posture in findings.postures.items():
        yield f"Travel of the {side} hand's driven joints", partial(_travel, posture.track)
        if posture.human and not grasp:
            yield "Finger curl in degrees: robot (solid) and human (dotted)", partial(_curls, posture)
        yield f"Overlap of the {side} hand with itself, mm", partial(_overlap, posture, findings.limits.overlap_m)
        if posture.track.hardware:
            yield "Measured minus commanded travel", partial(_hardware, posture.track, findings.episode.t)


def _thinned(values: Array) -> tuple[Array, Array]:
    """Return frame numbers and values to draw. A long series keeps only each bin's extremes, so no spike is lost."""
    if len(values) <= 2 * _MOST_BINS:
        return np.arange(len(values), dtype=np.float64), values
    starts = np.linspace(0, len(values), _MOST_BINS, endpoint=False).astype(int)
    extremes = np.stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)], axis=1)
    return starts.repeat(2).astype(np.float64), extremes.reshape(-1, *values.shape[1:])


def _labels(grasp: Grasp, axes: Axes) -> None:
    for kind, low, colour in (("expected", -0.35, "#999"), ("measured", 0.0, "#2a6fd6")):
        channels = grasp.labels()[kind]
        for row, mask in enumerate(channels.values()):
            step = 1 + len(mask) // (2 * _MOST_BINS)
            bars = [(step * start - 0.5, step * (stop - start)) for start, stop in runs(mask[::step])]
            axes.broken_barh(bars, (row + low, 0.35), color=colour)
        axes.set_yticks(range(len(channels)), list(channels))
    axes.set_ylim(len(channels) - 0.5, -0.5)


def _body_errors(body: PosedBody, axes: Axes) -> None:
    for name, error_m in errors_m(body).items():
        if name.endswith(("Wrist", "Ankle")):
            axes.plot(*_thinned(1e3 * error_m), label=name)


def _arm_errors(arms: PosedArms, axes: Axes) -> None:
    for side in arms.targets:
        axes.plot(*_thinned(1e3 * target_errors(arms, side)[0]), label=side)


def _gaps(grasp: Grasp, contact: ObjectContact, axes: Axes) -> None:
    limits = grasp.limits
    for name, gap_m in contact.digit_gaps_m().items():
        axes.plot(*_thinned(1e3 * np.where(contact.known, np.minimum(gap_m, 2 * limits.touch_m), np.nan)), label=name)
    for bound_m in (limits.touch_m, -limits.penetration_m):
        axes.axhline(1e3 * bound_m, color="#b3261e", linestyle="--", linewidth=0.7)


def _travel(track: PosedHand, axes: Axes) -> None:
    names = track.hand.model.driven_names
    frames, travel = _thinned(track.travel)
    axes.plot(frames, travel, label=names if len(names) <= _MOST_NAMED else None)
    axes.set_ylim(min(-0.05, travel.min()), max(1.05, travel.max()))


def _curls(posture: Posture, axes: Axes) -> None:
    assert posture.human
    for name, robot, human in zip(FINGER_NAMES[1:], posture.shape.curl_deg.T, posture.human.curl_deg.T, strict=False):
        (line,) = axes.plot(*_thinned(robot), label=name)
        axes.plot(*_thinned(np.where(posture.seen, human, np.nan)), ":", color=line.get_color())


def _overlap(posture: Posture, bound_m: float, axes: Axes) -> None:
    axes.plot(*_thinned(1e3 * posture.overlaps.depth_m))
    axes.axhline(1e3 * bound_m, color="#b3261e", linestyle="--", linewidth=0.7)


def _hardware(track: PosedHand, t: Array, axes: Axes) -> None:
    assert track.hardware
    reports = track.hardware
    model = track.hand.model
    if len(reports.t):
        rows, errors = _thinned((reports.measured - reports.commanded) / (model.upper - model.lower))
        axes.plot(np.interp(reports.t[rows.astype(int)], t, np.arange(len(t))), errors)
