# Everything is set up inside the checkout, under .conda/ and .snakemake/.
ARGS ?=
# The newest CUDA that the GPU nodes' driver supports. It counts only with `device: cuda`.
CUDA ?= 12.9

# Or conda asks its channels for news.
export CONDA_NUMBER_CHANNEL_NOTICES := 0

TOOL := $(firstword $(foreach tool,micromamba mamba conda,$(if $(shell command -v $(tool)),$(tool))))
RUNNER := .conda/snakemake
SUBMITTER := .conda/slurm
DEV := .conda/development
IN_RUNNER := PATH="$(CURDIR)/$(RUNNER)/bin:$$PATH"
IN_SUBMITTER := PATH="$(CURDIR)/$(SUBMITTER)/bin:$$PATH" EVENFACE_CUDA="$(CUDA)"
IN_DEV := PATH="$(CURDIR)/$(DEV)/bin:$$PATH" PYTHONPATH="$(CURDIR)/workflow_scripts"
POST_DEPLOY := envs/networks.post-deploy.sh
DEV_FILES := envs/networks.yaml envs/statistics.yaml envs/snakemake.yaml envs/development.yaml

# Snakemake does not start without a cache that it can write to.
ifeq ($(XDG_CACHE_HOME)$(shell test -w ~/.cache || test -d ~ -a -w ~ && echo writable),)
export XDG_CACHE_HOME := $(CURDIR)/.snakemake/cache
endif

.PHONY: run prepare slurm check-gpu test quick pytest test-slurm lint bench

run: $(RUNNER)/.ready
	$(IN_RUNNER) snakemake --cores all --use-conda $(ARGS)

prepare: $(SUBMITTER)/.ready
	$(IN_SUBMITTER) snakemake --cores 1 --conda-create-envs-only --use-conda $(ARGS)
	$(IN_SUBMITTER) snakemake --cores 1 --until prepare --use-conda prepare $(ARGS)

slurm: $(SUBMITTER)/.ready
	$(IN_SUBMITTER) snakemake --profile "$(CURDIR)/profiles/slurm" --use-conda $(ARGS)

test-slurm: $(DEV)/.ready $(SUBMITTER)/.ready
	$(IN_DEV) pytest tests/workflow/cluster/through_slurm.py $(ARGS)

test: $(DEV)/.ready
	@$(MAKE) --no-print-directory --jobs 2 lint pytest

# The tests start Python hundreds of times, so they need bytecode even where Python writes none.
# An idle OpenMP thread must sleep, or it spins on the core that the other worker needs.
pytest: $(DEV)/.ready
	$(IN_DEV) PYTHONDONTWRITEBYTECODE= OMP_WAIT_POLICY=passive KMP_BLOCKTIME=0 pytest --numprocesses 2 $(ARGS)

quick:
	@$(MAKE) --no-print-directory pytest ARGS="-m 'not slow' $(ARGS)"

lint: $(DEV)/.ready
	$(IN_DEV) ruff check .
	$(IN_DEV) ruff format --check .
	$(IN_DEV) mypy
	$(IN_DEV) snakemake --lint

# In the environment of the network jobs. Snakemake keeps a copy of its files beside each one.
check-gpu:
	@for file in .snakemake/conda/*.yaml; do \
	    cmp -s $$file envs/networks.yaml && cmp -s $${file%.yaml}.post-deploy.sh $(POST_DEPLOY) || continue; \
	    PYTHONPATH="$(CURDIR)/workflow_scripts" exec $${file%.yaml}/bin/python -m evenface check-gpu $(ARGS); \
	done; \
	echo 'evenface: the networks have no environment yet. `make run` or `make prepare` builds it.' >&2; exit 1

bench: $(DEV)/.ready
	$(IN_DEV) python -m benchmarks $(ARGS)

$(RUNNER)/.ready $(SUBMITTER)/.ready: envs/snakemake.yaml
ifeq ($(TOOL),)
	$(error evenface needs micromamba, mamba or conda on the PATH. Miniforge has two of them: https://github.com/conda-forge/miniforge)
endif
ifneq ($(word 2,$(CURDIR)),)
	$(error conda cannot run from "$(CURDIR)", whose path has a space. Move the checkout, or install evenface with pip)
endif
	rm -rf $(@D)
	CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true $(TOOL) env create --quiet --prefix "$(CURDIR)/$(@D)" --file envs/snakemake.yaml
	printf 'channels: [conda-forge]\nchannel_priority: strict\n' > $(@D)/.condarc
	for file in $(filter-out envs/snakemake.yaml,$^); do \
	    $(@D)/bin/conda env update --quiet --prefix "$(CURDIR)/$(@D)" --file $$file || exit; \
	done
	touch $@

$(SUBMITTER)/.ready: envs/slurm.yaml

$(DEV)/.ready: $(DEV_FILES) $(POST_DEPLOY) $(RUNNER)/.ready
	rm -rf $(DEV)
	for file in $(DEV_FILES); do \
	    $(IN_RUNNER) conda env update --quiet --prefix "$(CURDIR)/$(DEV)" --file $$file || exit; \
	done
	sh $(POST_DEPLOY) $(DEV)
	touch $@
