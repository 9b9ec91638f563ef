.PHONY: check-duplicates bench-ingest
check-data:: check-duplicates
check-duplicates: all $(BENCH_PYTHON)
	$(BENCH_PYTHON) bench/check_duplicates.py $(BUILD)/bin $(DATA)

# SETS=720p picks some of the sets of photos.
bench:: bench-ingest
bench-ingest: all $(BUILD)/bench/jpeg_alone $(BENCH_PYTHON)
	@scripts/install-packages time
	$(BENCH_PYTHON) bench/ingest_speed.py $(BUILD)/bin $(DATA) build/ingest-photos $(SETS)
