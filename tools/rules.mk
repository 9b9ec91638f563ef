# The leaf network's weights are built into cit. `make leaf-weights` trains them afresh.
LEAF_WEIGHTS := model/leaves/weights.safetensors
LEAF_STEPS ?= 8000

$(BUILD)/obj/model/leaves/shipped.o: $(LEAF_WEIGHTS)
$(BUILD)/obj/tools/%.o: CFLAGS += -O3 -march=native -ffast-math

$(BUILD)/tools/train-leaves: $(call objects,tools/leaves) $(BUILD)/libcit.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBRARIES) -o $@

.PHONY: leaf-weights
leaf-weights: $(BUILD)/tools/train-leaves
	$< $(DATA)/orchard957/photos $(DATA)/orchard957/splits/train.txt $(LEAF_STEPS) \
		$(BUILD)/leaf-weights.safetensors
	mv $(BUILD)/leaf-weights.safetensors $(LEAF_WEIGHTS)
