# The model beside its peers. bench-peers takes over an hour; each of its three parts runs alone too.

.PHONY: check-timm check-starter bench-accuracy-10 bench-accuracy-45
check-timm: $(BUILD)/bench/features $(BENCH_PYTHON)
	$(BENCH_PYTHON) bench/check_timm.py $<

bench-accuracy-10: ACCURACY_SIZE := 320
bench-accuracy-45: ACCURACY_SIZE := 416
bench-accuracy-10 bench-accuracy-45: bench-accuracy-%: all $(BENCH_PYTHON)
	rm -rf $(BUILD)/accuracy-$*
	$(BENCH_PYTHON) bench/time_to_accuracy.py $(BUILD)/bin $(DATA)/orchard957 $* $(ACCURACY_SIZE) \
		$(BUILD)/accuracy-$*

check-starter: all $(BENCH_PYTHON)
	$(BENCH_PYTHON) bench/check_starter.py $(BUILD)/bin $(DATA)

.PHONY: check-counts check-onnx
check-counts: all $(BENCH_PYTHON)
	$(BENCH_PYTHON) bench/check_counts.py $(BUILD)/bin $(DATA)/orchard957 $(BUILD)/pieced

check-onnx: all $(BENCH_PYTHON)
	$(BENCH_PYTHON) bench/check_onnx.py $(BUILD)/bin $(DATA)/orchard957

# PEERS picks parts, and PEERS_OPTIONS takes those of bench/peers.py, such as --weights FILE.
PEERS ?= s n training cold avx2 one-core 448 12mp
PEERS_CACHE ?= $(BUILD)/peer-models

.PHONY: bench-peers bench-speed
bench-peers:
	@$(MAKE) bench-accuracy-45
	@$(MAKE) bench-accuracy-10
	@$(MAKE) bench-speed PEERS_OPTIONS='--weights $(BUILD)/accuracy-10/runs/cit-n/best.safetensors'

bench-speed: all $(BUILD)/bench/engine $(BUILD)/bench/detect_speed $(BENCH_PYTHON)
	$(BENCH_PYTHON) bench/peers.py $(BUILD) $(DATA)/orchard957 $(PEERS_CACHE) $(PEERS) $(PEERS_OPTIONS)

check-data:: check-timm check-starter check-counts check-onnx

# One at a time, however many jobs make may run.
bench::
	@$(MAKE) check-timm
	@$(MAKE) bench-peers
