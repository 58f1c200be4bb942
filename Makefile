# Each target first sets up .venv, on the sourced ROS 2 if there is one. See docs/development.md.
BIN := .venv/bin
READY := .venv/ready-$(or $(ROS_DISTRO),wheels)
LEROBOT := .venv-lerobot

SCENE := lift
ROBOT :=
EPISODES := 300
LEARNED := learned/$(basename $(notdir $(SCENE)))$(if $(ROBOT),_$(basename $(notdir $(ROBOT))))
TASK := --env $(SCENE) $(if $(ROBOT),--robot $(ROBOT))

.PHONY: demo learn test lint

# The demo waits only for the solvers that it uses.
demo: $(READY)-install
	$(if $(filter arm:=%,$(ARGS)),$(BIN)/python -m hand_retarget compile arm)
	$(BIN)/python -m hand_retarget.ros.demo $(ARGS)

# Each step keeps its output, so a run that was stopped goes on. See docs/learning.md.
learn: $(LEARNED)/evaluation
	@echo "The policy is in $(LEARNED)/policy, and its score and videos are in $<"

$(LEARNED)/data_set: | $(READY)-run $(LEROBOT)/ready
	$(BIN)/hand-retarget generate $(TASK) --episodes $(EPISODES) --output $(LEARNED)/episodes
	$(BIN)/hand-retarget export $(LEARNED)/episodes --cameras none --output $@

# The copy of the data set's description lets the checkpoint be moved.
$(LEARNED)/policy: | $(LEARNED)/data_set
	rm -rf $@.part
	PYTHONPATH= HF_HUB_OFFLINE=1 OMP_NUM_THREADS=1 $(LEROBOT)/bin/lerobot-train \
		--config_path=config/learning/small_act.json --dataset.root=$| --output_dir=$@.part $(ARGS)
	cp $|/meta/info.json $@.part/checkpoints/last/pretrained_model
	mv $@.part $@

$(LEARNED)/evaluation: | $(LEARNED)/policy
	$(BIN)/hand-retarget evaluate $| $(TASK) --output $@

# The ROS tests often wait, so it takes three workers to fill two cores. The numerical libraries get one thread each.
test: lint
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 3 --dist loadfile $(ARGS)

lint: $(READY)-test
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports

$(READY)-install: setup.py dev/environment.sh dev/requirements-ros.txt
	dev/environment.sh install
	@touch $@

$(READY)-run: $(READY)-install
	dev/environment.sh compile
	@touch $@

$(READY)-test: $(READY)-run dev/requirements-test.txt
	dev/environment.sh test
	@touch $@

$(LEROBOT)/ready: setup.py dev/lerobot.sh plugins/pyproject.toml
	dev/lerobot.sh
	@touch $@
