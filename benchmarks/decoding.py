"""Time the live decoding of MANO and SMPL+H poses to 21 keypoints.

    python benchmarks/decoding.py FOLDER

FOLDER holds MANO_RIGHT and SMPLH_NEUTRAL. `python test/support/synthetic_models.py FOLDER` makes up files of the same
sizes. Exits with 1 if a MANO pose takes over 30 us.
"""

from __future__ import annotations

import argparse
import sys
import timeit
from functools import partial

import numpy as np

from hand_retarget.human.mano import ManoDecoder
from hand_retarget.human.smplh import SmplhDecoder
from hand_retarget.human.source import Source


def main() -> int:
    """Print each form's median time."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder")
    folder = parser.parse_args().folder
    values = partial(np.random.default_rng(0).normal, 0.0, 0.3)
    source = Source(mano_dir=folder, smplh_model=folder)
    hand = ManoDecoder("right", source).keypoints
    body = partial(SmplhDecoder(source).keypoints, side="right")
    common = {"global_orient": values(3), "transl": values(3), "betas": values(10)}
    calls = {
        "MANO, axis-angle": partial(hand, common | {"hand_pose": values(45)}),
        "MANO, PCA": partial(hand, common | {"hand_pca": values(45)}),
        "MANO, matrices": partial(hand, common | {"hand_pose": np.tile(np.eye(3), (15, 1, 1))}),
        "SMPL+H": partial(
            body, common | {"body_pose": values(63), "left_hand_pose": values(45), "right_hand_pose": values(45)}
        ),
    }
    times_us = {name: 1e6 * np.median(timeit.repeat(call, number=1, repeat=20_000)) for name, call in calls.items()}
    print(*(f"{name:20}{time_us:6.1f} us" for name, time_us in times_us.items()), sep="\n")
    return int(any(time_us > 30.0 for name, time_us in times_us.items() if name.startswith("MANO")))


if __name__ == "__main__":
    sys.exit(main())
