import os
import shutil
import subprocess
import sys
import types

import pytest

from hand_retarget.kernels.compiling import compiled


def python(code, **options):
    return subprocess.check_output([sys.executable, "-c", code], text=True, **options).strip()


def test_pip_installs_the_package_whole(sources, tmp_path):
    pytest.importorskip("setuptools", "70.1")  # An older one cannot build a wheel by itself.
    prefix = tmp_path / "prefix"
    options = ["--no-deps", "--no-build-isolation", "--ignore-installed", "--no-index", "--prefix", prefix]
    copy = shutil.copytree(sources, tmp_path / "source")
    subprocess.run([sys.executable, "-m", "pip", "install", *options, copy], check=True, capture_output=True)
    (package,) = prefix.glob("**/*-packages/hand_retarget")
    code = "from hand_retarget.core.resources import resource_path; print(resource_path())"
    share = python(code, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(package.parent)})
    assert share.startswith(str(prefix))
    for folder in ("config", "launch", "urdf"):
        assert set(os.listdir(f"{share}/{folder}")) >= set(os.listdir(sources / folder))
    assert {path.relative_to(package) for path in package.rglob("*.py")} == {
        path.relative_to(sources / "hand_retarget") for path in (sources / "hand_retarget").rglob("*.py")
    }


def test_the_retargeter_loads_neither_torch_nor_ros():
    code = "import sys; from hand_retarget import Retargeter; print(sorted({'torch', 'rclpy'} & set(sys.modules)))"
    assert python(code) == "[]"


def test_code_that_cannot_be_kept_is_still_compiled(caplog):
    """A function with no file stands for one in a read-only folder: Numba has nowhere to keep either."""
    assert compiled(eval("lambda x: 2 * x"))(4) == 8
    assert "NUMBA_CACHE_DIR" in caplog.text


def test_a_copy_of_the_code_finds_what_the_original_compiled_but_an_edited_one_does_not(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def result_and_hits(folder, factor):
        file = tmp_path / folder / "scaling.py"
        file.parent.mkdir()
        file.write_text(f"def scaled(x):\n    return {factor} * x\n")
        module = types.ModuleType("scaling")
        monkeypatch.setitem(sys.modules, "scaling", module)
        exec(compile(file.read_text(), file, "exec"), vars(module))
        scaled = compiled(module.scaled)
        return scaled(4), scaled.stats.cache_hits.total()

    assert result_and_hits("checkout", 2) == (8, 0)
    assert result_and_hits("workspace", 2) == (8, 1)
    assert result_and_hits("edited", 3) == (12, 0)
