import os

import pytest

from hand_retarget.core.errors import ModelError
from hand_retarget.robot.description.urdf import read_urdf


def expanded(folder, text, before=""):
    (folder / "sizes.yaml").write_text("finger: {names: [a, b], turn: !degrees 90}")
    file = folder / "robot.xacro"
    file.write_text(
        '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:property name="size" value="2"/>'
        '<xacro:property name="unused" value="${never_defined}"/><xacro:arg name="side" default="left"/>'
        f'{before}<link name="{text}"/></robot>'
    )
    return next(iter(read_urdf(file).links))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("${round(-size * math.cos(pi) ** 2 / 4, 2)}", "-0.5"),
        ("${'yes' if size > 1 and 'a' in 'abc' else unused}", "yes"),
        ("${xacro.load_yaml('sizes.yaml').finger.names[-1].upper()}", "B"),
        ("${round(xacro.load_yaml('sizes.yaml')['finger'].get('turn'), 2)}", "1.57"),
        ("${'_'.join([str(size * i) for i in python.range(3)])}", "0_2_4"),
        ("$(arg side)_${len('1 2 3'.split())}", "left_3"),
        ("$(eval side == 'left' and 3 + 1)", "4"),
    ],
)
def test_what_descriptions_use_is_worked_out(tmp_path, text, value):
    assert expanded(tmp_path, text) == value


@pytest.mark.parametrize(
    "text",
    [
        "${[xacro.load_yaml.__globals__['os'].mkdir('ran') for _ in [1]]}",
        "${(lambda: xacro.load_yaml.__globals__['os'].mkdir('ran'))()}",
        "${python.vars(python.type(python.type))}",
        "${python['vars'](math)}",
        "${(x for x in [1]).gi_frame.f_back}",
        "${'{0.real}'.format(size)}",
        "$(eval side.format)",
    ],
)
def test_no_expression_reaches_python(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ModelError, match="if you trust the file"):
        expanded(tmp_path, text)
    assert not (tmp_path / "ran").exists()


def test_nor_does_one_in_a_yaml_file_and_no_pipe_is_opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.yaml").write_text("""x: !degrees "[load_yaml.__globals__['os'].mkdir('ran') for _ in [1]]" """)
    os.mkfifo(tmp_path / "pipe")
    for name, words in (("bad.yaml", "not allowed"), ("pipe", "is a device or a pipe")):
        with pytest.raises(ModelError, match=words):
            expanded(tmp_path, f"${{xacro.load_yaml('{name}')}}")
    assert not (tmp_path / "ran").exists()
