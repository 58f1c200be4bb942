import compileall
import fcntl
import importlib.util
import os
import shutil
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]


def pytest_configure():
    """Give each worker a session, and so a share of the cores, which `urgent` can raise without touching others'."""
    if "PYTEST_XDIST_WORKER" in os.environ:
        os.setsid()


def pytest_sessionstart():
    """Byte-compile the package once. With PYTHONDONTWRITEBYTECODE set, each process of each test would do it again."""
    compileall.compile_dir(CHECKOUT / "hand_retarget", quiet=2)


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """`made_once(name, fill)` returns a folder that all workers share. The first to ask calls `fill(folder)`."""
    root = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        root = root.parent

    def make(name, fill):
        folder = root / name
        done = root / f"{name}.done"
        with (root / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not done.exists():
                shutil.rmtree(folder, ignore_errors=True)  # Another worker may have failed half way.
                folder.mkdir()
                fill(folder)
                done.touch()
        return folder

    return make


@pytest.fixture(scope="session")
def shared():
    """The folder of recordings and third-party robots, which is not part of the project."""
    folder = Path(os.environ.get("HAND_RETARGET_TEST_DATA") or CHECKOUT.parent / "shared")
    if not (folder / "data").is_dir():
        give_up = pytest.fail if os.environ.get("HAND_RETARGET_TEST_DATA_REQUIRED") else pytest.skip
        give_up(f"no test data in {folder}: set HAND_RETARGET_TEST_DATA")
    return folder.resolve()


@pytest.fixture(scope="session")
def sources(made_once):
    """A copy of what a release holds, so that building it leaves the checkout as it is."""

    def fill(copy):
        for folder in ("hand_retarget", "config", "launch", "resource", "urdf"):
            shutil.copytree(CHECKOUT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
        for file in ("package.xml", "setup.py", "setup.cfg", "pyproject.toml", "MANIFEST.in", "LICENSE"):
            shutil.copy(CHECKOUT / file, copy)

    return made_once("sources", fill)


@pytest.fixture(scope="session")
def odd_urdf(tmp_path_factory):
    """A small tree with every kind of joint, slanted axes and a chain of two mimics."""
    joints = [
        ("a", "revolute", "root", "", "0 0.6 0.8"),
        ("b", "prismatic", "a", "", "1 0 0"),
        ("c", "fixed", "b", "", "1 0 0"),
        ("d", "continuous", "c", "", "0 -1 0"),
        ("e", "revolute", "d", '<mimic joint="a_joint" multiplier="-0.5" offset="0.1"/>', "0 0 1"),
        ("f", "revolute", "e", '<mimic joint="e_joint" multiplier="1.5" offset="-0.2"/>', "0.6 0 0.8"),
        ("g", "revolute", "a", "", "1 0 0"),
    ]
    text = '<robot name="odd"><link name="root"/>'
    for i, (name, kind, parent, mimic, axis) in enumerate(joints):
        text += f"""
            <link name="{name}"/>
            <joint name="{name}_joint" type="{kind}">
                <parent link="{parent}"/>
                <child link="{name}"/>
                <origin xyz="0.02 {0.01 * i} 0.03" rpy="0.3 {-0.2 * i} 0.5"/>
                <axis xyz="{axis}"/>
                <limit lower="-2" upper="2" effort="1" velocity="1"/>
                {mimic}
            </joint>"""
    path = tmp_path_factory.mktemp("robot") / "odd.urdf"
    path.write_text(f"{text}</robot>")
    return path


@pytest.fixture(scope="session")
def overlap_m():
    """MuJoCo's view of our Inspire URDFs: `overlap_m(side)(joints)` is the deepest overlap of two fingers."""
    mujoco = pytest.importorskip("mujoco")
    from hand_retarget.core.resources import resource_path

    def for_side(side, digits=("thumb", "index", "middle", "ring", "pinky")):
        model = mujoco.MjModel.from_xml_path(str(resource_path("urdf", f"inspire_{side}.urdf")))
        data = mujoco.MjData(model)
        digit = [model.body(body).name.split("_")[0] for body in model.geom_bodyid]
        pairs = [(a, b) for a in range(model.ngeom) for b in range(a) if digit[a] != digit[b]]
        pairs = [(a, b) for a, b in pairs if digit[a] in digits and digit[b] in digits]

        def deepest(joints):
            for name, position in joints.items():
                data.joint(name).qpos = position
            mujoco.mj_kinematics(model, data)
            return -min(mujoco.mj_geomDistance(model, data, a, b, 0.02, None) for a, b in pairs)

        return deepest

    return for_side


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A folder of made-up MANO, SMPL+H and DMPL files, laid out as the licensed ones are."""
    import synthetic_models

    return synthetic_models.write_all(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="session", autouse=True)
def licensed_mano_dir():
    """The user's own model files serve only the tests that ask for them."""
    with pytest.MonkeyPatch.context() as patch:
        folder = os.environ.get("HAND_RETARGET_MANO_DIR")
        for name in ("MANO_DIR", "SMPLH_MODEL", "DMPL_MODEL"):
            patch.delenv(f"HAND_RETARGET_{name}", raising=False)
        yield folder


@pytest.fixture(scope="session")
def yardstick(shared):
    """The independent score's own module."""
    pytest.importorskip("mujoco")
    specification = importlib.util.spec_from_file_location("score", shared / "yardstick" / "score.py")
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


@pytest.fixture
def dexycb(shared, tmp_path):
    """DexYCB's own layout, with two right-hand sequences and a left-hand one: the folder, and their names."""
    from scenes import unpack_dexycb

    root = tmp_path / "dexycb"
    packed = shared / "data" / "grasps"
    names = unpack_dexycb(packed / "dexycb_right.npz", "right", [15, 120], root)
    return root, names + unpack_dexycb(packed / "dexycb_left.npz", "left", [17], root)


@pytest.fixture(scope="session")
def ball_motions(made_once):
    """Motion files of the made-up grasp: `aware.npz` uses the ball, and `blind.npz` does not."""
    from scenes import save_ball_grasp

    from hand_retarget import Retargeter, read_recording, retarget, write_motion

    def fill(folder):
        recording = read_recording(save_ball_grasp(folder))
        hand = Retargeter(mode="grasp")
        write_motion(folder / "aware.npz", retarget(hand, recording, True))
        write_motion(folder / "blind.npz", retarget(hand, recording, False))

    return made_once("ball", fill)


@pytest.fixture(scope="session")
def block_motions(made_once):
    """The example's `pick_up.npz`, with its motion in `grasp` mode, `plain.npz`, and with physics, `planned.npz`."""
    from examples.pick_up import save_pick_up
    from hand_retarget import Retargeter, plan_physics, read_recording, retarget, write_motion

    def fill(folder):
        plain = retarget(Retargeter(mode="grasp"), read_recording(save_pick_up(folder)))
        write_motion(folder / "plain.npz", plain)
        write_motion(folder / "planned.npz", plan_physics(plain, mass_kg=0.15))

    return made_once("block", fill)
