# make check-data   every check against outside tools, on the real photos in DATA
# make bench        every benchmark, which takes hours
# Each has a target of its own, below. Their Python lives in build/peers and nowhere else.
DATA ?= ../shared/data
BENCH_PYTHON ?= build/peers/bin/python
BENCH_RUN = BUILD=$(BUILD) DATA=$(DATA) $(BENCH_PYTHON) -m

CHECKS := $(addprefix check-,counts curation duplicates harvest harvest-videos \
	labelimg loose-boxes occlusion onnx protocols scores starter timm tracking)
TIMINGS := $(addprefix bench-,clicks count curation ingest prelabel prelabel-recall scores \
	subset-picks tag video)
.PHONY: check-data $(CHECKS) check-forms bench $(TIMINGS) bench-new-fruit bench-next bench-review bench-peers \
	bench-accuracy-10 bench-speed

# One at a time, however many jobs make may run. A failure does not stop the rest.
in_turn = failed=; for each in $(1); do $(MAKE) $$each || failed="$$failed $$each"; done; \
	[ -z "$$failed" ] || { echo "Failed:$$failed" >&2; exit 1; }
check-data:
	+@$(call in_turn,$(CHECKS) check-forms)

bench:
	+@$(call in_turn,$(TIMINGS) bench-new-fruit bench-next bench-review bench-peers)

build/peers/bin/python: bench/requirements.txt
	@scripts/install-packages python3-venv
	python3 -m venv --copies build/peers
	build/peers/bin/pip install --quiet -r $<
	@touch $@

.SECONDARY: $(call objects,bench/programs)
$(BUILD)/bench/%: $(BUILD)/obj/bench/programs/%.o $(BUILD)/internal.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBRARIES) -o $@

# Checks.
check-tracking: ARGUMENTS = $(PART)
check-harvest: $(BUILD)/bench/harvests
check-timm: $(BUILD)/bench/features
$(filter-out check-protocols,$(CHECKS)): check-%: all $(BENCH_PYTHON)
	$(BENCH_RUN) bench.checks.$(subst -,_,$*) $(ARGUMENTS)

# Against two generations of Ultralytics' evaluator.
OLD_ULTRALYTICS ?= build/ultralytics-8.3
check-protocols: all $(BENCH_PYTHON) $(OLD_ULTRALYTICS)
	$(BENCH_RUN) bench.checks.protocols ultralytics-8.4
	PYTHONPATH=$(OLD_ULTRALYTICS) $(BENCH_RUN) bench.checks.protocols ultralytics

build/ultralytics-8.3: | $(BENCH_PYTHON)
	$(BENCH_PYTHON) -m pip install --quiet --no-deps --target $@ ultralytics==8.3.0

check-forms: all
	@scripts/install-packages tidy texlive-latex-recommended
	bench/checks/forms $(BUILD)/bin

# The dataset's commands. SETS=720p picks among the sets to ingest; COUNT=1000 pre-labels fewer.
bench-count: ARGUMENTS = $(MINUTES)
bench-curation: ARGUMENTS = 8000 80000
bench-clicks bench-ingest: ARGUMENTS = $(SETS)
bench-prelabel: ARGUMENTS = $(COUNT)
bench-ingest: $(BUILD)/bench/jpeg_alone
bench-scores: $(BUILD)/bench/score_speed
$(TIMINGS): bench-%: all $(BENCH_PYTHON)
	@scripts/install-packages ffmpeg time
	$(BENCH_RUN) bench.timings.$(subst -,_,$*) $(ARGUMENTS)

# PARTS picks among starter, all and half.
bench-new-fruit: all $(BENCH_PYTHON)
	$(BENCH_RUN) bench.timings.new_fruit $(PARTS)

bench-next: all $(BENCH_PYTHON)
	$(BENCH_RUN) bench.timings.next_picks

# Debian's Python has Selenium.
bench-review: override BENCH_PYTHON := /usr/bin/python3
bench-review: all
	@scripts/install-packages $(BROWSER_PACKAGES) python3-pil libheif-examples
	CIT_BIN=$(abspath $(BUILD)/bin) $(BENCH_RUN) bench.timings.review

# The model beside its peers.
bench-peers:
	@$(MAKE) bench-accuracy-10
	@$(MAKE) bench-speed PEERS_OPTIONS='--weights $(BUILD)/accuracy-10/runs/cit-n/best.safetensors'

bench-accuracy-10: all $(BENCH_PYTHON)
	rm -rf $(BUILD)/accuracy-10
	$(BENCH_RUN) bench.timings.accuracy 10 320 $(BUILD)/accuracy-10

# PEERS picks parts, and PEERS_OPTIONS takes those of timings/speed.py, such as --weights FILE.
PEERS ?= s n training cold avx2 one-core 448 12mp
PEERS_CACHE ?= $(BUILD)/peer-models
bench-speed: all $(BUILD)/bench/engine $(BUILD)/bench/detect_speed $(BENCH_PYTHON)
	$(BENCH_RUN) bench.timings.speed $(PEERS_CACHE) $(PEERS) $(PEERS_OPTIONS)
