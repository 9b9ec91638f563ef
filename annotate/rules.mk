# DETECTOR=FILE, weights trained on orchard957's train part, adds the table of recall.
.PHONY: check-occlusion bench-tag
check-data:: check-occlusion
check-occlusion: all $(BENCH_PYTHON)
	$(BENCH_PYTHON) bench/check_occlusion.py $(BUILD)/bin $(DATA) $(DETECTOR)

bench:: bench-tag
bench-tag: all $(BENCH_PYTHON)
	$(BENCH_PYTHON) bench/tag_speed.py $(BUILD)/bin $(DATA)

$(BUILD)/obj/annotate/review_page.o: $(wildcard annotate/review/*)

.PHONY: check-labelimg bench-prelabel bench-next
check-data:: check-labelimg
check-labelimg: all $(BENCH_PYTHON)
	$(BENCH_PYTHON) bench/check_labelimg.py $(BUILD)/bin $(DATA)

# COUNT=1000 times fewer than the 8,000 photos.
bench:: bench-prelabel bench-next
bench-prelabel: all $(BENCH_PYTHON)
	@scripts/install-packages time
	$(BENCH_PYTHON) bench/prelabel_speed.py $(BUILD)/bin $(DATA) build/ingest-photos $(COUNT)

bench-next: all $(BENCH_PYTHON)
	OMP_NUM_THREADS=1 $(BENCH_PYTHON) bench/next_picks.py $(BUILD)/bin $(DATA)
