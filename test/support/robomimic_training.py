"""Run by robomimic's own Python: train with its own script, and save what the policies then do in the first episode.

One policy has the default configuration, and learns the scaled actions. The other learns the radians with robomimic's
own normalisation. A third sees pictures and depth, and only has to take its steps.
"""

import sys
from pathlib import Path

import h5py
import numpy as np
import torch
from robomimic.config import config_factory
from robomimic.scripts.train import train
from robomimic.utils.file_utils import policy_from_checkpoint

data, results = (Path(argument).absolute() for argument in sys.argv[1:])
CPU = torch.device("cpu")


def configured(name, steps):
    config = config_factory("bc")
    config.unlock()
    config.experiment.name = name
    config.experiment.rollout.enabled = False
    config.experiment.logging.log_tb = False
    config.experiment.logging.terminal_output_to_txt = False
    config.experiment.epoch_every_n_steps = steps
    config.experiment.save.every_n_epochs = 1
    config.train.data = [{"path": str(data)}]
    config.train.output_dir = str(results.parent)
    config.train.num_epochs = 1
    config.train.batch_size = 32
    config.algo.actor_layer_dims = [64, 64]
    config.algo.optim_params.policy.learning_rate.initial = 3e-3
    config.observation.modalities.obs.low_dim = ["qpos", "qvel"]
    return config


def actions_of(config):
    train(config, CPU)
    (checkpoint,) = (results.parent / config.experiment.name).glob("*/models/*.pth")
    policy, stored = policy_from_checkpoint(CPU, str(checkpoint))
    policy.start_episode()
    with h5py.File(data) as file:
        observed = file["data/demo_0/obs"]
        frames = zip(observed["qpos"], observed["qvel"], strict=True)
        return [policy({"qpos": qpos, "qvel": qvel}) for qpos, qvel in frames], stored["action_normalization_stats"]


scaled, _ = actions_of(configured("scaled", 600))

normalising = configured("normalising", 600)
normalising.train.action_keys = ["action_dict/action"]
normalising.train.action_config = {"action_dict/action": {"normalization": "min_max"}}
radians, scaling = actions_of(normalising)
np.savez(results, scaled=scaled, radians=radians, **scaling["action_dict/action"])

seeing = configured("seeing", 2)
seeing.train.batch_size = 2
seeing.train.hdf5_cache_mode = "low_dim"
seeing.train.hdf5_load_next_obs = True
seeing.observation.modalities.obs.rgb = ["front_image", "small_image"]
seeing.observation.modalities.obs.depth = ["depth_depth"]
seeing.experiment.save.enabled = False
train(seeing, CPU)
