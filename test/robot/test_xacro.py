import os

import pytest

from hand_retarget.core.errors import ModelError
from hand_retarget.robot.description import macros
from hand_retarget.robot.description.address import join_address
from hand_retarget.robot.description.urdf import read_urdf


def expanded(folder, text, before="", **arguments):
    (folder / "sizes.yaml").write_text("finger: {names: [a, b], turn: !degrees 90}")
    file = folder / "robot.xacro"
    file.write_text(
        '<robot name="$(arg side)" xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:property name="size" value="2"/>'
        '<xacro:property name="unused" value="${never_defined}"/><xacro:arg name="side" default="left"/>'
        f'{before}<link name="{text}"/></robot>'
    )
    return next(iter(read_urdf(join_address(file, arguments)).links))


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
def test_no_expression_reaches_python(tmp_path, text):
    with pytest.raises(ModelError, match="if you trust the file"):
        expanded(tmp_path, text.replace("'ran'", f"'{tmp_path}/ran'"))
    assert not (tmp_path / "ran").exists()


def test_nor_does_one_in_a_yaml_file_and_no_pipe_is_opened(tmp_path):
    escape = f"[load_yaml.__globals__['os'].mkdir('{tmp_path}/ran') for _ in [1]]"
    (tmp_path / "bad.yaml").write_text(f'x: !degrees "{escape}"')
    os.mkfifo(tmp_path / "pipe")
    for name, words in (("bad.yaml", "not allowed"), ("pipe", "is a device or a pipe")):
        with pytest.raises(ModelError, match=words):
            expanded(tmp_path, f"${{xacro.load_yaml('{name}')}}")
    assert not (tmp_path / "ran").exists()


def test_arguments_travel_in_the_path(tmp_path, caplog):
    assert expanded(tmp_path, "$(arg side)", side="a b/c&d#e?f", port="1") == "a b/c&d#e?f"
    assert "no use of these arguments: port" in caplog.text
    with pytest.raises(ModelError, match=r"no argument 'sdie'\. Did you mean 'side'"):
        expanded(tmp_path, "$(arg side)", sdie="right")


def test_a_missing_package_matters_only_if_a_file_of_it_is_read(tmp_path):
    assert expanded(tmp_path, "a", "<gazebo>$(find absent)/controllers.yaml</gazebo>") == "a"
    with pytest.raises(ModelError, match="the package 'absent' is not found"):
        expanded(tmp_path, "a", '<xacro:include filename="$(find absent)/a.xacro"/>')


@pytest.mark.parametrize(
    "text",
    [
        "${xacro.load_yaml('../secret.yaml').word}",
        "${xacro.load_yaml('link.yaml').word}",
        "${xacro.load_yaml('.hidden.yaml').word}",
        "$(env PASSWORD)",
        "$(optenv PASSWORD none)",
    ],
)
def test_nothing_private_is_read(tmp_path, monkeypatch, text):
    monkeypatch.setenv("PASSWORD", "sesame")
    folder = tmp_path / "download"
    folder.mkdir()
    (tmp_path / "secret.yaml").write_text("word: sesame")
    (folder / ".hidden.yaml").write_text("word: sesame")
    (folder / "link.yaml").symlink_to(tmp_path / "secret.yaml")
    with pytest.raises(ModelError, match=r"outside its folder|the argument PASSWORD:=VALUE") as refusal:
        expanded(folder, text)
    assert "sesame" not in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "before", "words"),
    [
        ("${9**9**9}", "", "a power is too large"),
        ("${'a' * 10**10}", "", "too much memory"),
        ("${math.factorial(10**9)}", "", "take over 1 s"),
        ("a", '<xacro:include filename="robot.xacro"/>', "without end"),
    ],
)
def test_no_file_takes_long_or_much_memory(tmp_path, monkeypatch, text, before, words):
    if "take over" in words:
        monkeypatch.setattr(macros, "MOST_CPU_S", 1)
    with pytest.raises(ModelError, match=words):
        expanded(tmp_path, text, before)
