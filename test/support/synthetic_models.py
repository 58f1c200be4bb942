"""Model files with the layout of MANO's and SMPL+H's, and random content around the built-in skeleton."""

import pickle
import struct
import sys
from functools import cache
from pathlib import Path

import numpy as np
from scipy.sparse import csc_matrix

from hand_retarget.human.skeleton import built_in_body, built_in_hand

MANO_TIPS = [(744, 320, 443, 554, 671), (745, 317, 444, 556, 673), (745, 317, 445, 556, 673)]
SMPLH_TIPS = [(2746, 2319, 2445, 2556, 2673, 6191, 5782, 5905, 6016, 6133)]


@cache
def mano(side):
    random = np.random.default_rng(len(side))
    return _skinned(built_in_hand(side), 778, 10, MANO_TIPS, random) | _hand_space("", random)


@cache
def smplh():
    random = np.random.default_rng(0)
    return _skinned(built_in_body(), 6890, 16, SMPLH_TIPS, random) | _hand_space("l", random) | _hand_space("r", random)


@cache
def dmpl():
    return np.random.default_rng(1).normal(0, 1e-3, (6890, 3, 8))


def write_all(folder):
    for side in ("left", "right"):
        write_python2_pickle(folder / f"MANO_{side.upper()}.pkl", mano(side))
    write_python2_pickle(folder / "SMPLH_NEUTRAL.pkl", smplh())
    for name in ("amass", "dmpls"):
        (folder / name / "female").mkdir(parents=True)
    np.savez(folder / "amass/female/model.npz", **{key: value for key, value in smplh().items() if "hands" not in key})
    np.savez(folder / "dmpls/female/model.npz", eigvec=dmpl())
    return folder


def _skinned(skeleton, vertices, betas, tip_sets, random):
    joints = len(skeleton.parents)
    owner = np.arange(vertices) // 2 % joints
    template = skeleton.rest[owner] + random.normal(0, 0.004, (vertices, 3))
    template[1 : 2 * joints : 2] = 2 * skeleton.rest[:joints] - template[: 2 * joints : 2]
    regressor = np.zeros((joints, vertices))
    regressor[owner[: 2 * joints], np.arange(2 * joints)] = 0.5
    for tips in map(list, tip_sets):
        template[tips] = skeleton.rest[joints:] + random.normal(0, 0.001, (len(tips), 3))
        owner[tips] = skeleton.weights.argmax(1)
    return {
        "v_template": template,
        "f": random.integers(vertices, size=(2 * vertices - 18, 3)).astype(np.uint32),
        "shapedirs": random.normal(0, 5e-4, (vertices, 3, betas)),
        "posedirs": 1e-4 * random.standard_normal((vertices, 3, 9 * (joints - 1)), np.float32),
        "J_regressor": regressor,
        "weights": 0.9 * np.eye(joints)[owner] + 0.1 * np.eye(joints)[np.maximum(skeleton.parents[owner], 0)],
        "kintree_table": np.array([skeleton.parents % 2**32, np.arange(joints)]),
    }


def _hand_space(suffix, random):
    components = np.linalg.qr(random.normal(size=(45, 45)))[0] * np.linspace(1, 0.2, 45)[:, None]
    return {f"hands_components{suffix}": components, f"hands_mean{suffix}": random.normal(0, 0.1, 45)}


class _Foreign:
    """An instance of a class that is not installed."""

    def __init__(self, name, **state):
        self.name = name
        self.state = state


class _Python2Pickler(pickle._Pickler):
    """Writes text and bytes as Python 2's `str`, and the module names of its time."""

    def save(self, value, save_persistent_id=True):
        if isinstance(value, str | bytes):
            raw = value.encode() if isinstance(value, str) else value
            self.write(pickle.BINSTRING + struct.pack("<i", len(raw)) + raw)
        elif isinstance(value, _Foreign):
            self.write(pickle.GLOBAL + "{}\n{}\n".format(*value.name.rsplit(".", 1)).encode())
            self.write(pickle.EMPTY_TUPLE + pickle.NEWOBJ)
            self.save(value.state)
            self.write(pickle.BUILD)
        elif getattr(value, "__name__", "") == "_reconstruct":
            self.write(pickle.GLOBAL + b"numpy.core.multiarray\n_reconstruct\n")
        else:
            super().save(value)


def write_python2_pickle(path, model):
    """The shape space is a chumpy selection from a wider one, and the regressor is sparse."""
    shapes = model["shapedirs"]
    sparse = csc_matrix(model["J_regressor"])
    wider = np.concatenate([np.ones_like(shapes), shapes], axis=2)
    entries = model | {
        "bs_style": "lbs",
        "v_template": _Foreign("chumpy.ch.Ch", x=model["v_template"], _dirty_vars=set()),
        "shapedirs": _Foreign(
            "chumpy.reordering.Select",
            a=_Foreign("chumpy.ch.Ch", x=wider, _dirty_vars={"x"}),
            idxs=np.arange(wider.size).reshape(wider.shape)[..., shapes.shape[2] :].ravel(),
            preferred_shape=shapes.shape,
        ),
        "J_regressor": _Foreign(
            "scipy.sparse.csc.csc_matrix",
            **{"data": sparse.data, "indices": sparse.indices, "indptr": sparse.indptr, "_shape": sparse.shape},
        ),
    }
    with path.open("wb") as stream:
        _Python2Pickler(stream, protocol=2).dump(entries)


if __name__ == "__main__":
    write_all(Path(sys.argv[1]))
