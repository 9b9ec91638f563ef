.PHONY: check-curation bench-curation
check-data:: check-curation
check-curation: all $(BENCH_PYTHON)
	$(BENCH_PYTHON) bench/check_curation.py $(BUILD)/bin $(DATA)

bench:: bench-curation
bench-curation: all $(BENCH_PYTHON)
	$(BENCH_PYTHON) bench/curation_speed.py $(BUILD)/bin build/curation-photos 8000 80000
