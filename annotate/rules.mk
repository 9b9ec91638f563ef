# DETECTOR=FILE, weights trained on orchard957's train part, adds the table of recall.
.PHONY: check-occlusion bench-tag
check-data:: check-occlusion
check-occlusion: all $(BENCH_PYTHON)
	$(BENCH_PYTHON) bench/check_occlusion.py $(BUILD)/bin $(DATA) $(DETECTOR)

bench:: bench-tag
bench-tag: all $(BENCH_PYTHON)
	$(BENCH_PYTHON) bench/tag_speed.py $(BUILD)/bin $(DATA)

$(BUILD)/obj/annotate/review_page.o: $(wildcard annotate/review/*)
