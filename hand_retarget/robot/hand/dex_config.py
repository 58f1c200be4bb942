"""A configuration file of dex-retargeting, read as a profile."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from hand_retarget.core.schema import Schema
from hand_retarget.human.keypoints import TIPS

_INDICES = "target_link_human_indices"
_ASSET_FOLDERS = ("", "assets/robots/hands", "robots/hands")


def _lower_case(name: Any) -> str:
    return str(name).lower()


class DexConfig(Schema):
    """The keys under `retargeting`."""

    type: Annotated[Literal["vector", "position", "dexpilot"], BeforeValidator(_lower_case)]
    urdf_path: Path
    add_dummy_free_joint: bool = False
    target_link_human_indices: list[int] | tuple[list[int], list[int]] | None = None
    wrist_link_name: str | None = None
    target_link_names: list[str] | None = None
    target_joint_names: list[Annotated[str, BeforeValidator(str)]] | None = None
    target_origin_link_names: list[str] | None = None
    target_task_link_names: list[str] | None = None
    finger_tip_link_names: list[str] | None = Field(default=None, min_length=2, max_length=5)
    scaling_factor: float = Field(default=1.0, gt=0.0)
    normal_delta: float = Field(default=4e-3, ge=0.0)
    huber_delta: float = Field(default=2e-2, gt=0.0)
    project_dist: float = Field(default=0.03, gt=0.0)
    escape_dist: float = Field(default=0.05, gt=0.0)
    has_joint_limits: bool = True
    ignore_mimic_joint: bool = False
    low_pass_alpha: float = 0.1

    @model_validator(mode="after")
    def _check(self) -> DexConfig:
        if self.low_pass_alpha == 0.0:
            raise ValueError("low_pass_alpha is 0, which would freeze the hand. Make it 1, or leave it out.")
        if self.ignore_mimic_joint or not self.has_joint_limits:
            raise ValueError(
                "Limits and couplings always hold here. Leave out has_joint_limits and ignore_mimic_joint."
            )
        self.points()  # It refuses lists that do not match.
        return self

    def points(self) -> list[dict[str, Any]]:
        """Return the map from keypoints to links."""
        indices: Any = self.target_link_human_indices or []
        if self.type == "dexpilot":
            tips = []
            if self.wrist_link_name and self.finger_tip_link_names:
                tips = self.finger_tip_link_names
            keypoints = TIPS[: len(tips)]
            wrists = [self.wrist_link_name] * len(tips)
            return _rows("wrist_link_name and finger_tip_link_names", link=tips, keypoint=keypoints, from_link=wrists)
        if self.type == "position":
            needs = "target_link_names, and as many target_link_human_indices"
            return _rows(needs, link=self.target_link_names or [], keypoint=indices)
        if not isinstance(indices, tuple):
            indices = ([], [])
        tails, heads = indices
        origins = self.target_origin_link_names or []
        tasks = self.target_task_link_names or []
        needs = "target_origin_link_names, target_task_link_names and two lists of target_link_human_indices"
        return _rows(f"{needs}, all as long", from_link=origins, link=tasks, from_keypoint=tails, keypoint=heads)

    def as_profile(self, file: Path) -> dict[str, Any]:
        """Return a profile's content. The URDF is looked for from the file upward, as in dex-retargeting's checkout."""
        places = (up / folder / self.urdf_path for up in file.absolute().parents for folder in _ASSET_FOLDERS)
        urdf = next(filter(Path.is_file, places), None)
        objective = {
            "type": self.type,
            "points": self.points(),
            "joints": self.target_joint_names,
            "floating": self.add_dummy_free_joint,
            "knee_m": self.huber_delta,
            "snap_m": self.project_dist,
            "release_m": self.escape_dist,
        }
        return {
            "urdf": dict.fromkeys(("left", "right"), urdf) if urdf else {},
            "vector_scale": 1.0 if self.type == "position" else self.scaling_factor,
            "objective": objective,
        }


class DexFile(Schema):
    """The whole file."""

    retargeting: DexConfig


def from_xr_teleoperate(block: Any) -> Any:
    """Return one side of an xr_teleoperate file in dex-retargeting's form.

    Such a block has indices into WebXR's 25 points, and may have a list of them for each type.
    """
    if not isinstance(block, dict):
        return block
    kind = _lower_case(block.get("type"))
    converted = {key: value for key, value in block.items() if not str(key).startswith(_INDICES)}
    if kind != "dexpilot":
        converted[_INDICES] = _of_21(block.get(f"{_INDICES}_{kind}", block.get(_INDICES)))
    return converted


def _of_21(indices: Any) -> Any:
    """Turn indices of WebXR's points into those of the 21 keypoints, which have no metacarpals."""
    if isinstance(indices, list):
        return [_of_21(index) for index in indices]
    if isinstance(indices, int):
        return indices - indices // 5
    return indices


def _rows(needs: str, **columns: Any) -> list[dict[str, Any]]:
    """Turn lists of one length into a row for each point. `needs` names them for the error."""
    if len(set(map(len, columns.values()))) != 1 or not columns["link"]:
        raise ValueError(f"This type needs {needs}.")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
