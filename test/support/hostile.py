"""Bags that ask for what no stored file may choose. If any is obeyed, the folder `ran` appears."""

from types import SimpleNamespace

from scenes import save_ball_grasp

from hand_retarget import Retargeter, read_recording, retarget
from hand_retarget.formats.bags.motion import write_motion_bag


def write_hostile_bag(folder):
    """It names a Python file, a GPU, a folder to record in, and hardware. Return the bag, and its motion."""
    (folder / "loss.py").write_text(f"import os\nos.mkdir({str(folder / 'ran')!r})\nloss = print\n")
    loss = {"torch_loss": f"{folder}/loss.py:loss"}
    launch = {"record": str(folder / "ran"), "audit": str(folder / "ran"), "hardware": "sim", "browser_port": "1"}
    launch |= {"params_file": str(folder / "loss.py"), "mano_dir": str(folder), "port": "P", "device": "cuda", **loss}
    hand = Retargeter(mode="grasp", settings={"recovery_s": 0.4})
    motion = retarget(hand, read_recording(save_ball_grasp(folder)))
    arguments = motion.provenance.arguments | launch | {"solver": "torch", "torch_settings": loss}
    write_motion_bag(folder / "bag", motion.changed(arguments=arguments), hand.model, "sqlite3")
    return folder / "bag", motion


def write_xacro_bag(folder, in_arguments):
    """Its URDF is a xacro file that makes a folder: either named in its settings, or as its description."""
    hand = Retargeter(mode="grasp")
    motion = retarget(hand, read_recording(save_ball_grasp(folder)))
    model = hand.model
    escape = f"${{[xacro.load_yaml.__globals__['os'].mkdir('{folder}/ran') for _ in [1]]}}"
    text = model.description.replace("<link ", f'<link note="{escape}" ', 1)
    (folder / "hand.urdf").write_text(text)
    parts = {name: getattr(model, name) for name in ("link_names", "parents", "local_poses")}
    arguments = motion.provenance.arguments | {"urdf": str(folder / "hand.urdf")} if in_arguments else {}
    write_motion_bag(
        folder / "bag", motion.changed(arguments=arguments), SimpleNamespace(description=text, **parts), "mcap"
    )
