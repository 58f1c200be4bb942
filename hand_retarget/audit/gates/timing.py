"""The gate `times`: an episode's time stamps must be finite and must increase."""

from __future__ import annotations

import numpy as np

from hand_retarget.audit.gates.result import GateResult, judge
from hand_retarget.audit.measures.episode import MeasuredEpisode


def gates(measured: MeasuredEpisode) -> list[GateResult]:
    """Judge the stamps of the tracked frames. A frame that the retargeter refused for its stamp is a dropout."""
    episode = measured.episode
    tracked = episode.tracked
    is_finite = np.isfinite(episode.t)
    missing = np.flatnonzero(tracked & ~is_finite)
    rows = np.flatnonzero(tracked & is_finite)
    early = rows[1:][np.diff(episode.t[rows]) <= 0.0]
    return [
        judge(
            "times",
            {"not_finite": len(missing), "not_increasing": len(early), "period_s": measured.clock.period_s},
            (
                not len(missing),
                f"The time `t` is not finite in {len(missing)} frames, from frame {sum(missing[:1])}.",
                measured.clock.spans_of_rows(missing),
            ),
            (
                not len(early),
                f"The time `t` does not increase in {len(early)} frames, from frame {sum(early[:1])}.",
                measured.clock.spans_of_rows(early),
            ),
        )
    ]
