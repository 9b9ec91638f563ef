# The model beside its peers. bench-accuracy takes twice MINUTES.
MINUTES ?= 10

.PHONY: check-timm bench-network bench-accuracy
check-timm: $(BUILD)/bench/features $(BENCH_PYTHON)
	$(BENCH_PYTHON) bench/check_timm.py $<

bench-network: $(BUILD)/bench/engine $(BENCH_PYTHON)
	$(BENCH_PYTHON) bench/network_speed.py $<

bench-accuracy: all $(BENCH_PYTHON)
	$(BENCH_PYTHON) bench/time_to_accuracy.py $(BUILD)/bin $(DATA)/orchard957 $(MINUTES)

check-data:: check-timm

# One at a time, however many jobs make may run.
bench::
	@$(MAKE) check-timm
	@$(MAKE) bench-network
	@$(MAKE) bench-accuracy
