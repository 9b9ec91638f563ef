# Scores and reports, against pycocotools and the fastest evaluators.
.PHONY: check-scores bench-scores
check-data:: check-scores
check-scores: all $(BENCH_PYTHON)
	$(BENCH_PYTHON) bench/check_scores.py $(BUILD)/bin $(DATA)

bench:: bench-scores
bench-scores: all $(BUILD)/bench/score_speed $(BENCH_PYTHON)
	@scripts/install-packages time
	$(BENCH_PYTHON) bench/scoring.py $(BUILD) $(DATA)

# The page's style sheet, as the bytes of a C array.
$(BUILD)/generated/page_style.inc: reports/page.css
	@mkdir -p $(@D)
	@od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/obj/reports/page.o $(BUILD)/tidy/reports/page.ok: $(BUILD)/generated/page_style.inc
$(BUILD)/obj/reports/page.o $(BUILD)/tidy/reports/page.ok: LANGUAGE += -I$(BUILD)/generated

# The other protocols, against two generations of Ultralytics' evaluator.
OLD_ULTRALYTICS ?= build/ultralytics-8.3
.PHONY: check-protocols check-forms lint-page
check-data:: check-protocols check-forms
check-protocols: all $(BENCH_PYTHON) $(OLD_ULTRALYTICS)
	$(BENCH_PYTHON) bench/check_protocols.py $(BUILD)/bin $(DATA) ultralytics-8.4
	PYTHONPATH=$(OLD_ULTRALYTICS) $(BENCH_PYTHON) bench/check_protocols.py $(BUILD)/bin $(DATA) \
		ultralytics

build/ultralytics-8.3: | $(BENCH_PYTHON)
	$(BENCH_PYTHON) -m pip install --quiet --no-deps --target $@ ultralytics==8.3.0

check-forms: all
	@scripts/install-packages tidy texlive-latex-recommended
	scripts/check-forms $(BUILD)/bin

# The page has no script, so its style sheet is all that there is to lint.
lint-scripts: lint-page
lint-page:
	@scripts/install-packages nodejs node-css-tree
	scripts/lint-css reports/page.css
