"""A dependency that is broken, or too old and outside the environment, is either replaced or named."""

import os
import runpy
import shutil
import site
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

CHECKOUT = Path(__file__).parents[1]
OLD_COVERAGE = {"coverage/__init__.py": "from coverage import types", "coverage/types.py": ""}
COVERAGE_FAULT = "AttributeError: module 'coverage.types' has no attribute 'Tracer'"
BREAKS_ON_COVERAGE = {"numba.py": "import coverage; coverage.types.Tracer", **OLD_COVERAGE}

# What rosdep installs for package.xml's keys on Ubuntu 24.04.
UBUNTU = {
    "jinja2": "3.1.2",
    "matplotlib": "3.6.3",
    "numpy": "1.26.4",
    "pillow": "10.2.0",
    "pyserial": "3.5",
    "pyyaml": "6.0.1",
    "scipy": "1.11.4",
    "tqdm": "4.66.2",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def run(*words, first=None, **options):
    """Run a command, with the folder `first` at the head of PYTHONPATH."""
    folders = [first, os.environ.get("PYTHONPATH")]
    path = os.pathsep.join(str(folder) for folder in folders if folder)
    return subprocess.run(words, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True, **options)


@pytest.fixture
def requirements(monkeypatch):
    described = {}
    monkeypatch.setattr("setuptools.setup", described.update)
    monkeypatch.chdir(CHECKOUT)
    runpy.run_path("setup.py")
    return {one.name: one.specifier for one in map(Requirement, described["install_requires"])}


def test_pip_replaces_a_coverage_that_breaks_numba(requirements):
    assert list(requirements["coverage"].filter(["6.2", "7.4.4", "7.6.0", "7.6.1"])) == ["7.6.1"]


def test_pip_keeps_what_rosdep_installed(requirements):
    assert [name for name, version in UBUNTU.items() if version not in requirements[name]] == []


@pytest.mark.parametrize(
    "code",
    [
        "from hand_retarget import Retargeter",
        "from hand_retarget import *",
        "import hand_retarget; hand_retarget.Retargeter",
        "import hand_retarget; hasattr(hand_retarget, 'Retargeter')",
    ],
)
def test_an_attribute_error_while_a_name_loads_is_shown(code, tmp_path):
    result = run(sys.executable, "-c", code, first=write(tmp_path, BREAKS_ON_COVERAGE), cwd=CHECKOUT)
    assert result.stderr.splitlines()[-1].endswith(f"could not be loaded: {COVERAGE_FAULT}")
    assert str(tmp_path / "numba.py") in result.stderr


@pytest.mark.parametrize("error", ["ImportError", "ModuleNotFoundError", "OSError", "ValueError"])
def test_any_other_error_while_a_name_loads_is_left_as_it_is(error, tmp_path):
    write(tmp_path, {"numba.py": f"raise {error}('the cause')"})
    result = run(sys.executable, "-c", "from hand_retarget import Retargeter", first=tmp_path, cwd=CHECKOUT)
    assert result.stderr.splitlines()[-1] == f"{error}: the cause"


def test_a_name_that_does_not_exist_is_still_missing():
    import hand_retarget

    assert not hasattr(hand_retarget, "Retargetter")


@pytest.fixture
def packages(tmp_path):
    """The site-packages of a .venv beside a copy of the script. It sees `system`, and then this Python's packages."""
    (tmp_path / "dev").mkdir()
    shutil.copy(CHECKOUT / "dev" / "environment.sh", tmp_path / "dev")
    venv.create(tmp_path / ".venv", symlinks=True)
    (folder,) = tmp_path.glob(".venv/lib/*/site-packages")
    return write(folder, {"outside.pth": "\n".join([str(tmp_path / "system"), *site.getsitepackages()])})


@pytest.fixture
def check(packages, tmp_path):
    return lambda first=None: run(tmp_path / "dev" / "environment.sh", "check", first=first)


def test_the_check_passes_a_sound_environment(check):
    pytest.importorskip("rclpy")
    result = check()
    assert result.returncode == 0, result.stderr


def test_the_check_names_a_system_package_that_breaks_another(check, packages, tmp_path):
    write(packages, {"numba.py": BREAKS_ON_COVERAGE["numba.py"]})
    write(tmp_path / "system", OLD_COVERAGE)
    result = check()
    cause, remedy = result.stderr.splitlines()[-2:]
    assert result.returncode == 1
    assert cause == f"error: .venv cannot import numba: {COVERAGE_FAULT}"
    assert str(tmp_path / "system" / "coverage") in remedy
    assert "pip install --upgrade coverage numpy==" in remedy


def test_the_check_names_a_package_that_pythonpath_puts_first(check, packages, tmp_path):
    write(packages, {"numba.py": "from coverage.types import Tracer"})
    result = check(first=write(tmp_path / "other", OLD_COVERAGE))
    assert result.returncode == 1
    assert f"take {tmp_path / 'other'} out of PYTHONPATH" in result.stderr


@pytest.mark.parametrize("code", ["raise OSError('no library')", "import a_package_that_is_gone"])
def test_the_check_says_to_replace_a_damaged_environment(check, packages, code):
    write(packages, {"numba.py": code})
    result = check()
    cause, remedy = result.stderr.splitlines()[-2:]
    assert result.returncode == 1
    assert "cannot import numba" in cause
    assert "Remove .venv" in remedy


def test_under_a_sourced_ros_no_later_install_replaces_numpy(packages, tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_VERSION", "2")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.delenv("PIP_CONSTRAINT", raising=False)
    script = tmp_path / "dev" / "environment.sh"
    script.write_text(script.read_text().partition("case ${1:-} in")[0] + "install numpy")
    subprocess.run([script], check=True, capture_output=True)
    with zipfile.ZipFile(tmp_path / "numpy-99-py3-none-any.whl", "w") as wheel:
        wheel.writestr("numpy-99.dist-info/METADATA", "Metadata-Version: 2.1\nName: numpy\nVersion: 99\n")
        wheel.writestr("numpy-99.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    words = [tmp_path / ".venv/bin/python", "-m", "pip", "install", "--dry-run", "--find-links", tmp_path, "numpy>=99"]
    result = subprocess.run(words, capture_output=True, text=True)
    assert result.returncode == 1
    assert "(constraint) numpy==" in result.stdout


@pytest.mark.parametrize(("setting", "told"), [("PIP_INDEX_URL", "file:///wheels?a=b\n"), ("PIP_PROXY", None)])
def test_uv_is_told_where_pip_gets_packages_or_else_is_not_used(packages, tmp_path, monkeypatch, setting, told):
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv(setting, "file:///wheels?a=b")
    uv = write(tmp_path / ".venv/bin", {"uv": "#!/bin/sh\nprintenv UV_DEFAULT_INDEX"}) / "uv"
    uv.chmod(0o755)
    script = tmp_path / "dev" / "environment.sh"
    script.write_text(script.read_text().partition("case ${1:-} in")[0] + "install() { :; }; install_with_uv numpy")
    result = subprocess.run([script], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == ((0, f"Installing numpy\n{told}") if told else (1, ""))
