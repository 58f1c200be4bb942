"""Turns a plan into ROS's launch actions."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from ament_index_python import PackageNotFoundError, get_package_prefix
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction
from launch.events.process import ProcessExited
from launch_ros.actions import Node

from hand_retarget.core.errors import BAD_INPUT, ConfigError
from hand_retarget.ros.launching.plan import PACKAGE, Argument, Process
from hand_retarget.ros.launching.unused import check_unused


def describe(
    arguments: Mapping[str, Argument], plan: Callable[[Mapping[str, str]], list[Process]]
) -> LaunchDescription:
    """Return a launch description that declares the arguments and starts what the plan makes of them."""

    def start(context: LaunchContext) -> list[Action]:
        values = context.launch_configurations
        warnings = [LogInfo(msg=text) for text in check_unused(values, arguments, _is_included(context))]
        processes = plan({name: values[name] for name in arguments})
        return warnings + [_node(process) for process in processes]

    declarations = [
        DeclareLaunchArgument(name, default_value=argument.default, description=argument.description)
        for name, argument in arguments.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])


def _is_included(context: LaunchContext) -> bool:
    """Return whether the running launch file is not the one that the command line names."""
    file = Path(context.get_locals_as_dict().get("current_launch_file_path", ""))
    named = [Path(word) for word in sys.argv if Path(word).name == file.name]
    if not named:
        return True
    return PACKAGE not in sys.argv and named[0].resolve() != file.resolve()


def _node(process: Process) -> Node:
    try:
        prefix = Path(get_package_prefix(process.package))
    except PackageNotFoundError:
        is_ours = process.package == PACKAGE
        remedy = "Source its workspace." if is_ours else "Install it, or add rviz:=false browser:=true."
        raise ConfigError(f"The package {process.package} was not found. {remedy}") from None
    by_colcon = (prefix / "lib" / process.package).is_dir()  # pip puts programs in bin.
    files = [process.parameter_file] if process.parameter_file else []
    return Node(
        package=process.package if by_colcon else None,
        executable=process.executable if by_colcon else str(prefix / "bin" / process.executable),
        name=process.name,
        parameters=[*files, process.ros_parameters],
        arguments=list(process.arguments),
        output="screen",
        sigterm_timeout=str(process.ends_within_s),
        on_exit=_stop_if_misconfigured,
    )


def _stop_if_misconfigured(event: ProcessExited, _: LaunchContext) -> None:
    """A node that refuses its configuration ends the launch. One that dies later leaves the other hand working."""
    if event.returncode == BAD_INPUT:
        raise ConfigError(f"{event.process_name} refused its configuration; its reason is above.")
