"""One small recording, saved as people save it."""

import json
import re

import numpy as np
import pytest

from hand_retarget import read_recording
from hand_retarget.core.errors import InputError
from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.human.source import Source

T = np.arange(4) / 4
KEYPOINTS = np.array([gesture_keypoints(1 + t, "right") for t in T]).round(5)
NUMBERED = [f"{axis}{point}" for point in range(21) for axis in "xyz"]
FINGERS = ("INDEX_FINGER", "MIDDLE_FINGER", "RING_FINGER", "PINKY")
NAMED = ["WRIST", *(f"THUMB_{joint}" for joint in ("CMC", "MCP", "IP", "TIP"))]
NAMED += [f"{finger}_{joint}" for finger in FINGERS for joint in ("MCP", "PIP", "DIP", "TIP")]


def table(header=("t", *NUMBERED), first=T, order=slice(None), separator=","):
    rows = [[str(t), *map(str, frame.ravel())] for t, frame in zip(first, KEYPOINTS, strict=True)]
    return "".join(separator.join(np.array(row)[order]) + "\n" for row in ([header, *rows] if header else rows))


def lines(frame=lambda t, points: {"t": t, "keypoints": points}, **options):
    return "".join(json.dumps(frame(*row), **options) + "\n" for row in zip(T, KEYPOINTS.tolist(), strict=True))


CLEAN = table()
NAMED_HEADER = ["Time (s)", *(f"{name}.{axis} [m]" for name in NAMED for axis in "XYZ")]
ONE_POINT_A_ROW = "t,landmark,x,y,z\n" + "".join(
    f"{t},{i},{','.join(map(str, frame[i]))}\n"
    for t, frame in zip(T, KEYPOINTS, strict=True)
    for i in range(20, -1, -1)
)
TABLES = {
    "clean": CLEAN,
    "semicolons and decimal commas": table(separator=";").replace(".", ","),
    "quoted decimal commas": re.sub(r"(-?\d+)\.([\de-]+)", r'"\1,\2"', CLEAN),
    "tabs": table(separator="\t"),
    "numpy.savetxt": "# " + table(separator=" "),
    "spaces after commas": table(separator=", "),
    "title": "Take 3, exported 2026-01-02\n\n" + CLEAN,
    "Excel's separator line": "sep=;\n" + table(separator=";"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252 title": ("Prise numéro 3\n" + CLEAN).encode("cp1252"),
    "blank rows": CLEAN.replace("\n", "\n" + "," * 63 + "\n\n"),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "upper case": CLEAN.upper(),
    "units row": CLEAN.replace("\n", "\ns" + ",m" * 63 + "\n", 1),
    "no header": table(None),
    "numbered columns": table(["time", *map(str, range(63))]),
    "sorted columns": table(order=np.argsort(["t", *NUMBERED])),
    "named points": table(NAMED_HEADER),
    "named and sorted": table(NAMED_HEADER, order=np.argsort(NAMED_HEADER)),
    "milliseconds": table(["timestamp_ms", *NUMBERED], 1000 * T),
    "frame numbers called time": table(first=range(4)),
    "frame numbers": table(["frame", *NUMBERED], range(4)),
    "pandas' index": table(["", *map(str, range(63))], range(4)),
    "flat rows": table(None, order=slice(1, None)),
    "counted flat rows": table(None, range(4)),
    "one point a row": ONE_POINT_A_ROW,
}
LINES = {
    "clean": lines(),
    "bare": lines(lambda t, points: points),
    "flat": lines(lambda t, points: {"Time": t, "Keypoints": np.ravel(points).tolist()}),
    "objects": lines(lambda t, points: {"t": t, "worldLandmarks": [dict(zip("xyz", p, strict=True)) for p in points]}),
    "header and blank lines": '\ufeff{"side": "Right", "device": "x"}\r\n\r\n' + lines(),
    "indented": lines(indent=1),
    "one list": f"[{','.join(lines().splitlines())}]",
    "one bare list": json.dumps(KEYPOINTS.tolist()),
}


@pytest.fixture
def read(tmp_path):
    def read(name, content, side="right"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_recording(tmp_path / name, side, Source(rate_hz=4))

    return read


@pytest.mark.parametrize(
    ("name", "form"), [*(("a.CSV", form) for form in TABLES), *(("a.jsonl", form) for form in LINES)]
)
def test_every_form_gives_the_same_recording(read, name, form):
    recording = read(name, (TABLES if name == "a.CSV" else LINES)[form])
    np.testing.assert_array_equal(recording.keypoints, KEYPOINTS)
    np.testing.assert_allclose(recording.t, T)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", CLEAN.replace(".", ","), "line 2: there are 128 cells, not 64.*semicolons"),
        ("a.csv", CLEAN[:-200], "line 5: there are .* cells"),
        ("a.csv", table(separator=";").replace(".", ",", 70), "one may mark thousands"),
        ("a.csv", CLEAN.replace("-0.15", "about 1", 1), "line 2: 'about 1' is not a number"),
        ("a.csv", CLEAN.replace("0.25,", "soon,", 1), "line 3: the time 'soon'"),
        ("a.csv", CLEAN.replace("0.25,", "#REF!,", 1), "line 3: the time '#REF!'"),
        ("a.csv", CLEAN.replace("x7", "x8"), "two columns named 'x_8'"),
        ("a.csv", table(order=slice(-1)), "only x and y for the point '20'"),
        ("a.csv", table(order=slice(-3)), "for 20 points"),
        ("a.csv", table(None, [5, 5, 5, 5]), "is no time. Add a header"),
        ("a.csv", CLEAN.splitlines()[0], "no frames"),
        ("a.csv", ONE_POINT_A_ROW.replace(",7,", ",8,"), "frame 1 has 20 different points"),
        ("a.csv", "hello\n", "no header"),
        ("a.csv", "time,thumb_flex,index_flex\n0,1,2\n", "columns are 'time', 'thumb_flex'.*Joint angles"),
        ("a.csv", "0.1," * 35 + "0.1\n", "rows have 36 numbers"),
        ("a.csv", "t,rot_x,rot_y,rot_z,rot_w\n0,0,0,0,1\n", "rotations, and no positions"),
        ("a.csv", "t,nose_x,nose_y,nose_z,ear_x,ear_y,ear_z\n", "not those of a whole hand: 'nose', 'ear'"),
        ("a.csv", table(first=1000 * T), "250 apart.*time_units=ms"),
        ("a.jsonl", '{"t": 0, "qpos": [0, 1]}', "a robot's motion"),
        ("a.jsonl", '{"t": 0, "flex": [0, 1]}', "no keypoints, only 't', 'flex'"),
        ("a.jsonl", lines()[:-50], "not valid JSON .*line 4"),
        ("a.jsonl", lines().replace('"t": 0.5, ', ""), "line 3: the time"),
        ("a.jsonl", lines(lambda t, points: points[:20]), r"line 1: .*\(20, 3\)"),
        ("a.jsonl", lines(lambda t, points: [points, points]), "2 hands"),
        ("a.jsonl", lines().replace('"t"', '"T": 1, "t"'), "twice"),
        ("a.xlsm", CLEAN, "no known kind"),
    ],
    ids=lambda value: value[:30],
)
def test_an_ambiguous_or_broken_file_is_named_with_its_cause(read, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN + "1.0" + ",NA" * 63 + "\n1.25\n"),
        ("a.jsonl", lines() + '{"t": 1, "keypoints": null}\n{"t": 1.25}'),
    ],
    ids=["csv", "jsonl"],
)
def test_lost_frames_keep_their_rows(read, name, content):
    recording = read(name, content)
    assert np.isnan(recording.keypoints).all(axis=(1, 2)).tolist() == [False] * 4 + [True] * 2


@pytest.mark.parametrize(
    "text",
    [table(["t", *(f"{name} (mm)" for name in NUMBERED)]), CLEAN.replace("\n", "\ns" + ",mm" * 63 + "\n", 1)],
    ids=["in the header", "in a row below it"],
)
def test_a_table_may_state_its_unit(read, text):
    np.testing.assert_allclose(read("a.csv", text).keypoints, KEYPOINTS / 1000)


def test_a_header_may_state_the_rate(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"fps": 4}\n' + lines(lambda t, points: points))
    assert read_recording(tmp_path / "a.jsonl", "right").t.tolist() == T.tolist()


def test_a_list_of_frames_may_be_longer_than_any_frame(read):
    padded = lines(lambda t, points: {"t": t, "keypoints": points, "picture": "A" * 400_000})
    recording = read("a.json", f"[ {' , '.join(padded.splitlines())} ]\n")
    np.testing.assert_array_equal(recording.keypoints, KEYPOINTS)


def test_a_file_of_both_hands_needs_a_side(read):
    content = lines(lambda t, points: {"t": t, "keypoints": points, "hand": "R" if t in (0, 0.5) else "Left"})
    assert read("a.jsonl", content, "left").t.tolist() == [0.25, 0.75]
    with pytest.raises(InputError, match=r"both hands.*--side"):
        read("a.jsonl", content, None)


@pytest.mark.parametrize(("unit", "encoding"), [("µs", "cp1252"), ("µs", "utf-8"), ("\u03bcs", "utf-16")])
def test_microseconds_are_read_in_any_encoding(tmp_path, unit, encoding):
    (tmp_path / "take.csv").write_bytes(table([f"time ({unit})", *NUMBERED], 1e6 * T).encode(encoding))
    assert read_recording(tmp_path / "take.csv", "right").t == pytest.approx(T)


@pytest.mark.parametrize("header", ["time (?s)", "time (\ufffds)", "Time [min]"])
def test_a_time_whose_unit_cannot_be_read_is_refused(tmp_path, header):
    (tmp_path / "take.csv").write_text(table([header, *NUMBERED]))
    with pytest.raises(InputError, match="unit of its column"):
        read_recording(tmp_path / "take.csv", "right")
