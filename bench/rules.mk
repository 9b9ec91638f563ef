# Benchmarks and checks against outside tools. Their Python lives in build/peers and nowhere else.
# Each part adds its own `bench::` and `check-data::` rules.
DATA ?= ../shared/data
BENCH_PYTHON ?= build/peers/bin/python

.PHONY: bench check-data
build/peers/bin/python: bench/requirements.txt
	@scripts/install-packages python3-venv
	python3 -m venv --copies build/peers
	build/peers/bin/pip install --quiet -r $<
	@touch $@

# Each bench/NAME.c is a program, build/bench/NAME.
.SECONDARY: $(call objects,bench)
$(BUILD)/bench/%: $(BUILD)/obj/bench/%.o $(BUILD)/libcit.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBRARIES) -o $@
