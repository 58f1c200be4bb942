"""One description of the package for both colcon and pip. Its name, version and licence are those of package.xml."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

MANIFEST = ElementTree.parse("package.xml").getroot()
NAME = MANIFEST.findtext("name")
NUMPY_FOR_CUDA = "numpy<2.5"  # numba-cuda 0.30 needs `row_stack`, which 2.5 removed, and does not say so.


def shared(folder, pattern):
    """Return the data_files entry that installs a folder's files under share/."""
    return f"share/{NAME}/{folder}", sorted(str(path) for path in Path(folder).glob(pattern) if path.is_file())


setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license=MANIFEST.findtext("license"),
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", "audit/reports/pages/*.html", "trackers/webxr/page/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        shared("config", "*"),
        shared("config/arms", "*"),
        shared("config/humanoids", "*"),
        shared("config/learning", "*"),
        shared("config/scenes", "*"),
        shared("launch", "*.launch.py"),
        shared("urdf", "*"),
    ],
    python_requires=">=3.10",
    install_requires=[
        "av>=12",
        "backports.zstd; python_version < '3.14'",
        "charset-normalizer>=3.3",
        "coverage>=7.6.1",  # Not ours: Numba imports any coverage that it finds, and fails on Ubuntu 24.04's 7.4.4.
        "h5py>=3.10",
        "jinja2",
        "libigl>=2.6.3",
        "lz4",
        "matplotlib>=3.6",  # Ubuntu 24.04's. A second copy would be given the first one's mpl_toolkits, and warn.
        "mujoco>=3.3.5",
        "numba>=0.59",
        "numpy>=1.26",
        "pillow",
        "psutil",
        "pycollada>=0.9",
        "pydantic>=2.7",
        "pyserial>=3.5",
        "pyyaml",
        "rosbags>=0.11",
        "scipy>=1.11",
        "tqdm",
        "trimesh>=4.6",
        "typer>=0.16",
        "viser>=1.1",
        "websockets>=13",
        "xacro>=2.1.1,<2.3",  # robot/description/expansion.py replaces some of its private names.
    ],
    extras_require={
        "avp": ["grpcio>=1.51", "protobuf>=4.22"],
        "cluster": ["distributed>=2024.1"],
        "cuda": ["numba-cuda[cu13]>=0.30", NUMPY_FOR_CUDA],
        "cuda12": ["numba-cuda[cu12]>=0.30", NUMPY_FOR_CUDA],
        "export": ["pyarrow>=15"],
        "physics": ["coacd>=1.0.7", "gymnasium>=1.0"],
        "torch": ["pytorch-kinematics>=0.10", "torch"],
        "webcam": ["mediapipe"],
        "test": ["pytest"],  # colcon test reads this; dev/requirements-test.txt has the full set
    },
    entry_points={
        "console_scripts": [
            "hand-retarget = hand_retarget.cli.main:main",
            "hand_retarget_node = hand_retarget.ros.main:main",
            "hand_gesture_node = hand_retarget.ros.main:main",
            "hand_viewer_node = hand_retarget.ros.main:main",
            "hand_recorder_node = hand_retarget.ros.main:main",
            "hand_replay_node = hand_retarget.ros.main:main",
            "hand_audit_node = hand_retarget.ros.main:main",
            "body_retarget_node = hand_retarget.ros.main:main",
            "arm_retarget_node = hand_retarget.ros.main:main",
            "arm_viewer_node = hand_retarget.ros.main:main",
            "teleop_keys_node = hand_retarget.ros.main:main",
            "hand_tracker_node = hand_retarget.ros.main:main",
            "hand_relay_node = hand_retarget.ros.main:main",
            "hand_controller_node = hand_retarget.ros.main:main",
            "episode_recorder_node = hand_retarget.ros.main:main",
            "policy_node = hand_retarget.ros.main:main",
            "hand_simulator_node = hand_retarget.ros.main:main",
            "inspire_driver_node = hand_retarget.ros.main:main",
        ]
    },
)
