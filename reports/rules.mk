# Scores and reports, against pycocotools and the fastest evaluators.
.PHONY: check-scores bench-scores
check-data:: check-scores
check-scores: all $(BENCH_PYTHON)
	$(BENCH_PYTHON) bench/check_scores.py $(BUILD)/bin $(DATA)

bench:: bench-scores
bench-scores: all $(BUILD)/bench/score_speed $(BENCH_PYTHON)
	@scripts/install-packages time
	$(BENCH_PYTHON) bench/scoring.py $(BUILD) $(DATA)
