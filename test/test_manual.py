"""What the manual shows must work: its examples run, its names exist, and its links resolve."""

import functools
import re
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh
import typer
import yaml
from figures import write_figure
from manual import CHECKOUT, read_page, read_pages

import hand_retarget
from hand_retarget.audit.measures.episode import MeasuredEpisode
from hand_retarget.cli.main import app
from hand_retarget.grasp.settings import RefineSettings
from hand_retarget.grasp.task import Rules
from hand_retarget.human.skeleton import built_in_body
from hand_retarget.human.smplh import JOINT_NAMES
from hand_retarget.pipeline.loading import open_episode
from hand_retarget.retargeting.body.fitting import ROBOT_FROM_SMPL
from hand_retarget.ros.launching.parameters import parameters_of
from hand_retarget.ros.launching.unused import LAUNCH_FILES
from hand_retarget.ros.main import NODES
from tools.write_reference import CHAPTERS, reference

PAGES = read_pages()
USERS_PAGES = [page for page in PAGES if page.path.stem not in ("development", "benchmarks")]
CHANGELOG = read_page(CHECKOUT / "CHANGELOG.md")
SETTINGS = [
    hand_retarget.Settings,
    hand_retarget.TorchSettings,
    hand_retarget.ArmSettings,
    hand_retarget.BodySettings,
    hand_retarget.Source,
    RefineSettings,
    Rules,
]
NOT_IN_OUR_CODE = {
    "episode_0",
    "index_finger_tip",
    "interpolate_from_desired_state",
    "left_hand_j5",
    "manus_glove_0",
    "manus_glove_3",
    "r_thumb3",
    "right_001",
    "robot_base_link",
    "scaled_joint_trajectory_controller",
    "smplhfitter",
    "timestamp_ms",
    "toggle_pedal",
    "transform_rotation",
    "x8",
}
"""Names that belong to other projects or to the reader's files, or that our code puts together from pieces."""

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.path.name)


# Examples


@pytest.fixture(scope="module")
def files(tmp_path_factory, models):
    """A folder with the files that the examples open."""
    folder = tmp_path_factory.mktemp("manual")
    t = np.arange(40) / 30
    np.savez(folder / "take.npz", keypoints=gestures(t), t=t, side="right")
    recording = hand_retarget.read_recording(folder / "take.npz")
    hand_retarget.write_motion(folder / "motion.npz", hand_retarget.retarget(hand_retarget.Retargeter(), recording))
    trimesh.creation.box((0.05, 0.05, 0.05)).export(folder / "mug.obj")
    shutil.copy(folder / "mug.obj", folder / "bowl.obj")
    write_figure(folder).rename(folder / "my_robot.yaml")
    shutil.copytree(models, folder / "mano_v1_2" / "models")
    return folder


def gestures(t):
    return np.array([hand_retarget.gesture_keypoints(now, "right") for now in t])


class Node:
    """Stands in for the reader's own ROS node, and checks the type of what it publishes."""

    def get_clock(self):
        return pytest.importorskip("rclpy.clock").Clock()

    def create_publisher(self, kind, topic, depth):
        def publish(message):
            assert isinstance(message, kind)

        return SimpleNamespace(publish=publish)


def readers_variables():
    """Return the values that an example may take for granted."""
    times = [np.arange(frames) / 30 for frames in (4, 5, 6)]
    return {
        "keypoints": hand_retarget.gesture_keypoints(1.0, "right"),
        "t": 1.0,
        "many_keypoints": gestures([1.0, 2.0, 3.0]),
        "sequences": [gestures(t) for t in times],
        "times": times,
        "position": np.array([0.2, 0.0, 0.025]),
        "quaternion": np.array([0.0, 0.0, 0.0, 1.0]),
        "global_orient": np.zeros(3),
        "coefficients": np.zeros(6),
        "betas": np.zeros(10),
        "transl": np.zeros(3),
        "joint_names": JOINT_NAMES,
        "joints": built_in_body().rest @ ROBOT_FROM_SMPL.T + (0.0, 0.0, 1.2),
        "node": Node(),
    }


def examples():
    for page in PAGES:
        for number, code in enumerate(page.examples, start=1):
            yield pytest.param(code, id=f"{page.path.name}-{number}")


@pytest.mark.parametrize("code", list(examples()))
def test_an_example_runs(code, files, tmp_path, monkeypatch):
    if "torch" in code:
        pytest.importorskip("torch")
    if "hand_retarget.ros" in code:
        pytest.importorskip("sensor_msgs")
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    variables = readers_variables()
    exec(code, variables)
    if "result" in variables and hasattr(variables["result"], "status"):
        assert variables["result"].status == "ok"


def test_the_example_of_a_gate_judges_an_episode(files):
    example = read_page(CHECKOUT / "docs" / "audit.md").examples[0]
    variables = {}
    exec(example, variables)
    measured = MeasuredEpisode(open_episode(files / "motion.npz"), hand_retarget.load_thresholds())
    assert [gate.name for gate in variables["gates"](measured)] == ["height"]


# The command line


def subcommands(command, prefix=""):
    """Yield each command's name, as it is typed after `hand-retarget`, with its options."""
    for word, inner in getattr(command, "commands", {}).items():
        options = {flag: option for option in inner.params for flag in (*option.opts, *option.secondary_opts)}
        yield prefix + word, options | {"--help": None}
        yield from subcommands(inner, f"{prefix}{word} ")


COMMANDS = dict(subcommands(typer.main.get_command(app)))


def flags_in(text):
    return re.findall(r"(?<!\S)(--[a-z][\w-]*|-[a-z]\b)", text)


def calls(page):
    """Yield the command's name and the whole text of each use of `hand-retarget`."""
    for text in page.commands + page.spans:
        call = re.search(r"hand-retarget (inspire [a-z]+|[a-z-]+).*", text)
        if call:
            yield call[1], call[0]


@each_page
def test_each_command_exists_and_takes_its_flags(page):
    for name, text in calls(page):
        assert name in COMMANDS
        assert set(flags_in(text)) <= set(COMMANDS[name]), text


@each_page
def test_a_lone_flag_belongs_to_a_command_that_the_page_names(page):
    named = {name for name, _ in calls(page)} | {span.split()[0] for span in page.spans}
    options = [COMMANDS[name] for name in named if name in COMMANDS]
    known = {flag for flags in options or COMMANDS.values() for flag in flags}
    for script in re.findall(r"benchmarks/[\w/]+\.py", " ".join(page.commands)):
        known.update(re.findall(r'"(--[\w-]+)"', (CHECKOUT / script).read_text()))
    shown = [span for span in page.spans if span.startswith("-") or span.split()[0] in COMMANDS]
    assert set(flags_in(" ".join(shown))) <= known


# ROS


def launch_arguments(text):
    """Return the arguments of the launch file that a text names, or else those of all."""
    file = re.search(r"\w+\.launch\.py", text)
    if file:
        return set(LAUNCH_FILES[file[0]])
    if text.startswith("make demo"):
        return {*LAUNCH_FILES["inspire.launch.py"], "arm", "duration_s"}
    return {name for arguments in LAUNCH_FILES.values() for name in arguments}


@each_page
def test_each_launch_file_takes_its_arguments(page):
    for text in page.commands + page.spans:
        if text.startswith("hand-retarget init"):  # Its arguments are those of the user's xacro file.
            continue
        assert set(re.findall(r"(\w+):=", text)) <= launch_arguments(text), text


@each_page
def test_each_program_and_launch_file_exists(page):
    text = " ".join(page.commands + page.spans)
    assert set(re.findall(r"(?<![\w/])\w+_node\b(?![./])", text)) <= set(NODES)
    for file in re.findall(r"\w+\.launch\.py", text):
        assert (CHECKOUT / "launch" / file).is_file()


@each_page
def test_the_parameters_that_a_sentence_lists_are_of_a_program_on_its_page(page):
    programs = [program for program in NODES if program in page.spans]
    for sentence in re.findall(r"parameters are ([^|]*?)\.\s", page.path.read_text(encoding="utf-8")):
        listed = set(re.findall(r"`(\w+)`", sentence))
        assert not listed or any(listed <= set(parameters_of(program)) for program in programs), sentence


def test_the_table_of_programs_is_complete_and_lists_their_own_parameters():
    rows = [row for row in read_page(CHECKOUT / "docs" / "ros.md").rows if "Program" in row]
    assert sorted(program for row in rows for program in row["Program"].code) == sorted(NODES)
    for row in rows:
        for program in row["Program"].code:
            assert set(row["Parameters"].code) <= set(parameters_of(program)), program


# Settings and other names


def setting_defaults(name):
    return [schema.model_fields[name].default for schema in SETTINGS if name in schema.model_fields]


def parameter_defaults(name):
    return [parameters_of(program)[name].get("default") for program in NODES if name in parameters_of(program)]


def argument_defaults(name):
    """An argument that has no default of its own leaves the choice to a node."""
    defaults = [arguments[name].default for arguments in LAUNCH_FILES.values() if name in arguments]
    if "" in defaults:
        defaults += parameter_defaults(name)
    return defaults


def option_defaults(text):
    flag = text.split()[0]
    return [options[flag].default for options in COMMANDS.values() if flag in options]


DEFAULTS_BY_HEADER = {
    "Setting": setting_defaults,
    "Rule": setting_defaults,
    "Launch argument": argument_defaults,
    "Argument": argument_defaults,
    "Parameter": parameter_defaults,
    "Option": option_defaults,
}
"""What a table's first header says about the names below it. Each function returns a name's default in each use."""


def as_value(default):
    """Return a default in a form that is the same for `2`, `2.0` and `"2"`, and for `True` and `"true"`."""
    if default is None or default == "":
        return None
    return yaml.safe_load(str(getattr(default, "value", default)))


def is_one_value(text):
    """A default may also be told in words, such as "The profile's"."""
    return re.fullmatch(r"[a-z\d_.{}/]+", text)


@each_page
def test_each_table_lists_real_names_with_their_defaults(page):
    for row in page.rows:
        header, first = next(iter(row.items()))
        find_defaults = DEFAULTS_BY_HEADER.get(header.partition(" of ")[0])
        if find_defaults is None:
            continue
        shown = row["Default"].text.split(", ") if "Default" in row else []
        for place, name in enumerate(first.code):
            defaults = [as_value(default) for default in find_defaults(name)]
            assert defaults, f"{header} {name}"
            stated = [default for default in defaults if default is not None]
            if stated and len(shown) == len(first.code) and is_one_value(shown[place]):
                assert as_value(shown[place]) in stated, f"{header} {name}"


@each_page
def test_each_assigned_setting_exists(page):
    for name in re.findall(r"--set ([a-z_]+)=", " ".join(page.commands + page.spans)):
        assert setting_defaults(name), name


@functools.cache
def words_of_the_code():
    """Return every word in the package's code, its configuration and its files' paths, in lower case."""
    paths = [CHECKOUT / "setup.py", CHECKOUT / "Makefile", CHECKOUT / "package.xml"]
    for folder in ("hand_retarget", "config", "launch", "dev", "examples"):
        paths += (CHECKOUT / folder).rglob("*")
    text = ""
    for path in paths:
        if path.is_file() and "__pycache__" not in path.parts:
            text += f" {path.relative_to(CHECKOUT)} {path.read_text(encoding='utf-8')}"
    return set(re.findall(r"[a-z]\w*", text.lower()))


def is_in_the_code(word):
    """The code may put a name together from a side and the rest."""
    forms = {word, re.sub(r"^(left|right|arm)_|_(left|right)$", "", word)}
    return not forms.isdisjoint(words_of_the_code())


@pytest.mark.parametrize("page", USERS_PAGES, ids=lambda page: page.path.name)
def test_every_other_name_is_in_the_code(page):
    """A coarse net for topics, services, statuses, gates, keys and entries: it catches one that was renamed."""
    foreign = {name for row in page.rows if "Naming" in row for cell in row.values() for name in cell.code}
    names = [span for span in page.spans if re.fullmatch(r"[\w./<>]+(\(.*\))?", span) and span not in foreign]
    text = " ".join(name for name in names if not is_project_path(name))
    words = set(re.findall(r"\b[a-z]\w*", re.sub(r"<\w+>\w*", " ", text.lower())))
    readers_own = set(re.findall(r"(?:-o |:=)(\w+)", " ".join(page.commands)))
    assert [word for word in words - readers_own - NOT_IN_OUR_CODE if not is_in_the_code(word)] == []


def test_the_api_page_names_every_export():
    spans = read_page(CHECKOUT / "docs" / "api.md").spans
    assert set(hand_retarget.__all__) <= {span.partition("(")[0] for span in spans}


def test_the_reference_is_current_and_shows_every_export():
    shown = [getattr(hand_retarget, name) for names in CHAPTERS.values() for name in names]
    assert [name for name in hand_retarget.__all__ if getattr(hand_retarget, name) not in shown] == []
    is_current = (CHECKOUT / "docs" / "reference.md").read_text(encoding="utf-8") == reference()
    assert is_current, "Run: python tools/write_reference.py docs/reference.md"


# Paths and links


def is_project_path(text):
    return re.match(r"(benchmarks|config|dev|docs|examples|hand_retarget|test|tools|urdf)/", text)


@each_page
def test_each_path_in_the_project_exists(page):
    for word in re.findall(r"[\w./*<>-]+", " ".join(page.commands + page.spans)):
        if is_project_path(word):
            assert list(CHECKOUT.glob(re.sub(r"<\w+>", "*", word).rstrip("/"))), word


@pytest.mark.parametrize("page", [*PAGES, CHANGELOG], ids=lambda page: page.path.name)
def test_each_link_resolves(page):
    anchors = {other.path: other.anchors for other in [*PAGES, CHANGELOG]}
    for link in page.links:
        if link.startswith("https://"):
            continue
        file, _, anchor = link.partition("#")
        target = (page.path.parent / file).resolve() if file else page.path
        assert target.exists(), link
        if anchor:
            assert anchor in anchors[target], link


def test_each_path_in_the_architecture_exists():
    for span in read_page(CHECKOUT / "docs" / "architecture.md").spans:
        if span.endswith((".py", "/")) and not is_project_path(span):
            assert list((CHECKOUT / "hand_retarget").glob(span.replace("<name>", "*").rstrip("/"))), span


def test_the_readme_links_to_every_page():
    linked = {link.partition("#")[0] for link in PAGES[0].links}
    assert {f"docs/{page.path.name}" for page in PAGES[1:]} <= linked
