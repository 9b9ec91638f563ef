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

# cit-review's page: its linters, its test in Chromium, and its timings. Debian's Python has Selenium.
BROWSER_PACKAGES := chromium chromium-driver python3-selenium
.PHONY: lint-review test-page bench-review
lint-scripts: lint-review
lint-review:
	@scripts/install-packages eslint node-js-yaml node-typescript node-css-tree
	NODE_PATH=/usr/share/nodejs eslint --format unix annotate/review
	tsc --project annotate/review
	scripts/lint-css annotate/review/style.css

# ONLY=WORD picks tests. Their screenshots stay in $(BUILD)/screenshots.
test-page: all
	@scripts/install-packages $(BROWSER_PACKAGES)
	CIT_BIN=$(abspath $(BUILD)/bin) SCREENSHOTS=$(abspath $(BUILD)/screenshots) \
		/usr/bin/python3 tests/review/test_page.py $(if $(ONLY),-k '$(ONLY)')

bench:: bench-review
bench-review: all
	@scripts/install-packages $(BROWSER_PACKAGES) python3-pil libheif-examples
	CIT_BIN=$(abspath $(BUILD)/bin) PYTHONPATH=tests/review \
		/usr/bin/python3 bench/review_speed.py $(DATA) $(BUILD)/review-bench
