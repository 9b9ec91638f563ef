# Two sets of weights are built into cit. `make leaf-weights` and `make starter-weights` train them.
LEAF_WEIGHTS := model/leaves/weights.safetensors
LEAF_STEPS ?= 24000
STARTER_WEIGHTS := model/starter/weights.safetensors
STARTER_STEPS ?= 32000

$(BUILD)/obj/model/leaves/shipped.o: $(LEAF_WEIGHTS)
$(BUILD)/obj/model/starter/starter.o: $(STARTER_WEIGHTS)
$(BUILD)/obj/tools/leaves/%.o $(BUILD)/obj/tools/orchard.o: CFLAGS += -O3 -march=native -ffast-math

$(BUILD)/tools/train-leaves: $(call objects,tools/leaves)
$(BUILD)/tools/train-starter: $(call objects,tools/starter)
$(BUILD)/tools/train-leaves $(BUILD)/tools/train-starter: $(call objects,tools) $(BUILD)/internal.a
	@mkdir -p $(@D)
	@$(LINK) $(filter %.o,$^) $(BUILD)/internal.a $(LIBRARIES) -o $@

.PHONY: leaf-weights starter-weights
leaf-weights: $(BUILD)/tools/train-leaves
	$< $(DATA) $(LEAF_STEPS) $(BUILD)/leaf-weights.safetensors
	mv $(BUILD)/leaf-weights.safetensors $(LEAF_WEIGHTS)

starter-weights: $(BUILD)/tools/train-starter
	rm -rf $(BUILD)/starter && mkdir $(BUILD)/starter
	$< $(DATA) $(STARTER_STEPS) $(BUILD)/starter $(STARTER_WEIGHTS) $(FROM)
