export LSAN_OPTIONS := suppressions=$(abspath tests/leaks.supp):print_suppressions=0

# make stored-example keeps a dataset and weights as this release writes them.
.PHONY: stored-example
stored-example: all $(BUILD)/tools/seed-weights
	@scripts/install-packages curl
	tests/stored/make-example $(BUILD) tests/stored/$(VERSION)

$(BUILD)/tools/seed-weights: $(call objects,tests/stored/seed) $(BUILD)/libcit.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBRARIES) -o $@

# What tests/survive preloads into a command.
run-tests: $(BUILD)/mishap.so
$(BUILD)/mishap.so: tests/survive/mishap/mishap.c
	@mkdir -p $(@D)
	@$(CC) -std=c17 -D_GNU_SOURCE $(WARNINGS) $(CFLAGS) -fPIC -shared $< -o $@
