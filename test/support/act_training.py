"""Run by ACT's own Python, with its clone on the path: train on a data set for a few steps, and print the losses.

ACT's loader runs as it is. Its model is written for a GPU, for ImageNet's weights and for ALOHA's 14 joints, so those
three are replaced, as by anyone who trains it on another robot.
"""

import json
import sys
from pathlib import Path

import torch
from detr.models import backbone
from policy import ACTPolicy
from utils import load_data

folder, *cameras = sys.argv[1:]
torch.manual_seed(0)
episodes = len(list(Path(folder).glob("episode_*.hdf5")))
training, validation, _, _ = load_data(folder, episodes, cameras, 2, 2)
joints = next(iter(validation))[1].shape[1]

torch.nn.Module.cuda = lambda module: module
backbone.is_main_process = lambda: False
sys.argv[1:] = ["--ckpt_dir=unused", "--policy_class=ACT", "--task_name=ours", "--seed=0", "--num_epochs=1"]
width = 64
sizes = {"hidden_dim": width, "dim_feedforward": 128, "enc_layers": 1, "dec_layers": 1, "num_queries": 20}
policy = ACTPolicy({"kl_weight": 1, "camera_names": cameras, "backbone": "resnet18", **sizes})
policy.model.action_head = torch.nn.Linear(width, joints)
for name in ("input_proj_robot_state", "encoder_action_proj", "encoder_joint_proj"):
    setattr(policy.model, name, torch.nn.Linear(joints, width))
optimizer = torch.optim.AdamW(policy.parameters(), 3e-4)

losses = []
for _ in range(12):
    for images, state, actions, is_pad in training:
        loss = policy(state, images, actions, is_pad)["loss"]
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
print(json.dumps(losses))
