"""Streams without stamps, in simulated time."""

import numpy as np
import pytest

from hand_retarget.trackers.bridge import Sink
from hand_retarget.trackers.pace import Pace


def admitted(arrivals_s):
    sink = Sink(print)
    pace = Pace(100.0, sink)
    return np.array([pace.admits(at_s) for at_s in arrivals_s]), sink


@pytest.mark.parametrize("rate_hz", [60, 72, 100])
@pytest.mark.parametrize("stall_s", [0.3, 1.5, 6.0])
@pytest.mark.parametrize("speed", [2.5, 10.0, 1e6])
@pytest.mark.parametrize("began_s", [0.0, 2.0])
def test_no_frame_of_a_backlog_is_admitted(rate_hz, stall_s, speed, began_s):
    made_s = np.arange(0.0, 20.0, 1 / rate_hz)
    draining_s = began_s + stall_s + (made_s - began_s) / speed
    arrivals_s = np.where(made_s < began_s, made_s, np.maximum(made_s, draining_s))
    is_live, sink = admitted(arrivals_s)
    is_late = arrivals_s > made_s
    assert not (is_live & is_late).any()
    assert is_live[made_s > arrivals_s[is_late].max() + 0.3].all()
    assert sink.tally().total() or stall_s < 1.0


def test_a_backlog_whose_first_frames_trickle_in_is_cut_off():
    arrivals_s = np.r_[np.arange(0.0, 1.0, 0.014), 4.0, 4.2, 4.4, np.full(240, 4.5)]
    assert not admitted(arrivals_s)[0][-180:].any()


@pytest.mark.parametrize("batch_s", [0.001, 0.102, 0.205])
@pytest.mark.parametrize("rate_hz", [10, 72, 90])
def test_a_stream_that_wifi_delivers_in_short_batches_stays_live(batch_s, rate_hz):
    made_s = np.arange(0.0, 10.0, 1 / rate_hz)
    is_live, _ = admitted(np.ceil(made_s / batch_s) * batch_s)
    assert is_live[made_s > 0.6].all()


def test_a_hand_that_comes_back_into_view_is_soon_followed_and_is_no_fault():
    made_s = np.r_[np.arange(0.0, 1.0, 0.011), np.arange(30.0, 31.0, 0.011)]
    is_live, sink = admitted(made_s)
    assert is_live[made_s > 30.27].all()
    assert not sink.tally()


def test_a_tracker_that_is_faster_than_expected_is_not_shut_out_for_ever():
    made_s = np.arange(0.0, 12.0, 1 / 144)
    assert admitted(made_s)[0][made_s > 8.1].all()


def test_a_stream_that_keeps_stalling_says_so():
    is_live, sink = admitted(np.arange(0.0, 3.0, 0.3))
    assert not is_live.any()
    assert "apart" in sink.last_fault
