# make fuzz              a short run of each target, with a fixed seed and number of inputs
# make fuzz SECONDS=N    N seconds for each, going on from what earlier long runs kept
# ONLY='voc csv' picks targets. An input that fails stays in build/fuzz/NAME.

FUZZ := build/fuzz
FUZZ_TARGETS := $(shell sed -n 's/^ *TARGET.\([a-z]*\),.*/\1/p' fuzz/fuzz.h)
FUZZ_RUNS = 10000
fuzz-review fuzz-tags fuzz-split fuzz-predictions fuzz-written: FUZZ_RUNS = 2000
fuzz-weights fuzz-checkpoint fuzz-photo: FUZZ_RUNS = 1000
FUZZ_MEGABYTES = 256
fuzz-photo: FUZZ_MEGABYTES = 1100 # a photo at the limit

# clang builds these with ASan, UBSan and coverage. What else they call comes from internal.a.
FUZZED := $(wildcard fuzz/*.c formats/read_*.c formats/class_*.c formats/*_results.c \
		occlusion/given*.c image/decode*.c model/nets/*.c) \
	$(patsubst %,formats/%.c,box_columns csv edit_voc label_json label_values marker marker_list \
		safetensors shapes write_voc xml_stream) \
	$(patsubst %,annotate/review/%.c,change pictures review save tags) \
	base/output_folder.c db/photo_names.c image/exif.c ingest/fit.c model/graph/params.c \
	model/model_file.c model/train/checkpoint.c split/given.c
FUZZ_FLAGS := -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	-fno-sanitize-coverage=stack-depth

# Addresses differ from run to run, and with them the stack's depth and the values that the code
# compares. A run that is to repeat must learn from neither.
FUZZ_REPEATABLY = -seed=1 -use_cmp=0 -reload=0 -runs=$(FUZZ_RUNS)

$(FUZZ)/obj/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC  $< (fuzz)"
	@clang $(filter-out -fopenmp,$(LANGUAGE)) $(WARNINGS) $(FUZZ_FLAGS) -MMD -MP -c $< -o $@
-include $(wildcard $(FUZZED:%.c=$(FUZZ)/obj/%.d))

$(FUZZ)/fuzzer: $(FUZZED:%.c=$(FUZZ)/obj/%.o) $(BUILD)/internal.a
	@clang $(FUZZ_FLAGS) -Wl,--as-needed $^ $(LIBRARIES) -l:libgomp.so.1 -o $@

.PHONY: fuzz $(FUZZ_TARGETS:%=fuzz-%)
fuzz: packages
	@scripts/install-packages clang libclang-rt-dev
	@$(MAKE) $(addprefix fuzz-,$(or $(ONLY),$(FUZZ_TARGETS)))

# Seeds are named one by one, since a folder's order differs from disk to disk.
FUZZ_SEEDS = fuzz/seeds/$*
seed_list = $(shell echo $(abspath $(sort $(wildcard $(FUZZ_SEEDS)/*))) | tr ' ' ,)
fuzz-editor: FUZZ_SEEDS = fuzz/seeds/voc
fuzz-photo: FUZZ_SEEDS = tests/image/pictures
fuzz-results: FUZZ_SEEDS = fuzz/seeds/coco
$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: $(FUZZ)/fuzzer
	@rm -rf $(FUZZ)/$* && mkdir -p $(FUZZ)/$*/corpus $(FUZZ)/kept/$*
	@cd $(FUZZ)/$* && FUZZ_TARGET=$* G_SLICE=always-malloc G_DEBUG=fatal-warnings OMP_NUM_THREADS=1 \
		../fuzzer -max_len=4096 -timeout=60 -malloc_limit_mb=$(FUZZ_MEGABYTES) \
		-dict=$(abspath fuzz/words.dict) \
		$(if $(SECONDS),-max_total_time=$(SECONDS) ../kept/$*,$(FUZZ_REPEATABLY)) \
		$(addprefix -seed_inputs=,$(seed_list)) corpus 2>log || { grep -v '^#[0-9]' log; exit 1; }
	@echo "$*: $$(tail -1 $(FUZZ)/$*/log)"
