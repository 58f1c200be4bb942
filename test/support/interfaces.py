"""Generate, for Python, a package of messages and services that has no wheel.

Its definitions are in `test/ros/interfaces/<name>/msg` and `srv`. The manifest and the CMake file are written only at
build time, so colcon finds no package there.

    @pytest.fixture(scope="session")
    def unitree_go(tmp_path_factory):
        return build_interfaces("unitree_go", tmp_path_factory.mktemp("unitree_go"))

    def test_something(unitree_go, workspace, monkeypatch, start_node):
        use_interfaces(unitree_go, workspace, monkeypatch)
        from unitree_go.msg import MotorCmds
"""

import ctypes
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

DEFINITIONS = Path(__file__).resolve().parents[1] / "ros" / "interfaces"

_MANIFEST = """<?xml version="1.0"?>
<package format="3">
  <name>{name}</name>
  <version>0.0.0</version>
  <description>Types for tests.</description>
  <maintainer email="maintainers@example.org">The hand_retarget maintainers</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
"""
_CMAKE = """cmake_minimum_required(VERSION 3.20)
project({name} C CXX)
foreach(package ament_cmake rosidl_default_generators {dependencies})
  find_package(${{package}} REQUIRED)
endforeach()
# Python needs only the C types. Those for C++ would take most of the time.
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
rosidl_generate_interfaces({name} {files} DEPENDENCIES {dependencies})
"""


def build_interfaces(name: str, folder: Path) -> dict[str, str]:
    """Build a package in an empty folder. Return the directory that each search path needs, by variable."""
    source = folder / "source"
    build = folder / "build"
    prefix = folder / "install"
    _write_package(name, source)

    # The wheels put ROS itself in the virtual environment.
    ros_prefixes = os.environ.get("AMENT_PREFIX_PATH") or sys.prefix
    programs = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"AMENT_PREFIX_PATH": ros_prefixes, "PATH": programs}
    settings = {
        "BUILD_TESTING": "OFF",
        "CMAKE_C_FLAGS": "-O0",
        "CMAKE_CXX_FLAGS": "-O0",
        "CMAKE_INSTALL_PREFIX": prefix,
        "CMAKE_INSTALL_RPATH": prefix / "lib",
        "CMAKE_INSTALL_RPATH_USE_LINK_PATH": "ON",
        "CMAKE_PREFIX_PATH": ros_prefixes.replace(os.pathsep, ";"),
        "Python3_EXECUTABLE": sys.executable,
    }
    options = [f"-D{key}={value}" for key, value in settings.items()]
    if shutil.which("ninja", path=programs):
        options.append("-GNinja")
    _run(["cmake", "-S", source, "-B", build, *options], environment)
    _run(["cmake", "--build", build, "--parallel", str(os.cpu_count()), "--target", "install"], environment)

    (package,) = prefix.glob(f"**/*-packages/{name}")
    return {"PYTHONPATH": str(package.parent), "LD_LIBRARY_PATH": str(prefix / "lib")}


def use_interfaces(variables: dict[str, str], environment: dict[str, str], monkeypatch) -> None:
    """For one test, let this process import a built package, and also those that are started with `environment`."""
    for variable, directory in variables.items():
        before = environment.get(variable)
        monkeypatch.setitem(environment, variable, f"{directory}{os.pathsep}{before}" if before else directory)
    monkeypatch.syspath_prepend(variables["PYTHONPATH"])
    # ROS opens these by name, and this process has long since read LD_LIBRARY_PATH.
    for library in Path(variables["LD_LIBRARY_PATH"]).glob("*__rosidl_typesupport_*.so"):
        ctypes.CDLL(str(library))


def _write_package(name: str, source: Path) -> None:
    shutil.copytree(DEFINITIONS / name, source)
    files = sorted([*source.glob("msg/*.msg"), *source.glob("srv/*.srv")])
    used = {package for file in files for package in re.findall(r"^\s*(\w+)/", file.read_text(), re.MULTILINE)}
    cmake = _CMAKE.format(
        name=name,
        files=" ".join(str(file.relative_to(source)) for file in files),
        dependencies=" ".join(sorted(used - {name})),
    )
    (source / "CMakeLists.txt").write_text(cmake)
    (source / "package.xml").write_text(_MANIFEST.format(name=name))


def _run(words: list, environment: dict[str, str]) -> None:
    done = subprocess.run(words, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
