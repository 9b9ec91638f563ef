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
