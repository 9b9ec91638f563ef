# make fuzz              a short run of each target, with a fixed seed and number of inputs
# make fuzz SECONDS=N    N seconds for each, going on from what earlier long runs kept
# ONLY='voc csv' picks targets. An input that fails stays in build/fuzz/NAME.

FUZZ := build/fuzz
FUZZ_TARGETS := voc editor yolo names coco results csv exif safetensors weights review
FUZZ_RUNS = 10000
fuzz-review: FUZZ_RUNS = 2000
fuzz-weights: FUZZ_RUNS = 1000

# clang builds these with ASan, UBSan and coverage. What else they call comes from libcit.a.
FUZZED := $(wildcard fuzz/*.c formats/read_*.c formats/class_*.c model/nets/*.c) \
	$(patsubst %,formats/%.c,coco_results csv edit_voc label_values marker safetensors write_voc) \
	$(patsubst %,pipeline/review/%.c,change pictures review save tags) \
	annotate/given.c image/exif.c ingest/fit.c model/graph/params.c model/model_file.c
FUZZ_FLAGS := -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

$(FUZZ)/obj/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC  $< (fuzz)"
	@clang $(filter-out -fopenmp,$(LANGUAGE)) $(WARNINGS) $(FUZZ_FLAGS) -MMD -MP -c $< -o $@
-include $(wildcard $(FUZZED:%.c=$(FUZZ)/obj/%.d))

$(FUZZ)/fuzzer: $(FUZZED:%.c=$(FUZZ)/obj/%.o) $(BUILD)/libcit.a
	@clang $(FUZZ_FLAGS) -Wl,--as-needed $^ $(LIBRARIES) -l:libgomp.so.1 -o $@

.PHONY: fuzz $(FUZZ_TARGETS:%=fuzz-%)
fuzz: packages
	@scripts/install-packages clang libclang-rt-dev
	@$(MAKE) $(addprefix fuzz-,$(or $(ONLY),$(FUZZ_TARGETS)))

FUZZ_SEEDS = $(wildcard fuzz/seeds/$*)
fuzz-editor: FUZZ_SEEDS = fuzz/seeds/voc
fuzz-results: FUZZ_SEEDS = fuzz/seeds/coco
$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: $(FUZZ)/fuzzer
	@rm -rf $(FUZZ)/$* && mkdir -p $(FUZZ)/$*/corpus $(FUZZ)/kept/$*
	@cd $(FUZZ)/$* && FUZZ_TARGET=$* G_SLICE=always-malloc G_DEBUG=fatal-warnings OMP_NUM_THREADS=1 \
		../fuzzer -max_len=4096 -timeout=60 -malloc_limit_mb=256 -dict=$(abspath fuzz/words.dict) \
		$(if $(SECONDS),-max_total_time=$(SECONDS) ../kept/$*,-seed=1 -reload=0 -runs=$(FUZZ_RUNS)) \
		corpus $(abspath $(FUZZ_SEEDS)) 2>log || { grep -v '^#[0-9]' log; exit 1; }
	@echo "$*: $$(tail -1 $(FUZZ)/$*/log)"
