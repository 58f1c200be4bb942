# Both targets first set up .venv, on the sourced ROS 2 if there is one. See docs/development.md.
BIN := .venv/bin
READY := .venv/ready-$(or $(ROS_DISTRO),wheels)

.PHONY: demo test lint

demo: $(READY)-run
	$(BIN)/python -m hand_retarget.ros.demo $(ARGS)

# The ROS tests often wait, so it takes three workers to fill two cores. The numerical libraries get one thread each.
test: lint
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 3 --dist loadfile $(ARGS)

lint: $(READY)-test
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports

$(READY)-run: setup.py dev/environment.sh dev/requirements-ros.txt
	dev/environment.sh run
	@touch $@

$(READY)-test: $(READY)-run dev/requirements-test.txt
	dev/environment.sh test
	@touch $@
