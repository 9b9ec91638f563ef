export LSAN_OPTIONS := suppressions=$(abspath tests/leaks.supp):print_suppressions=0

# make stored-example keeps a dataset and weights as this release writes them.
.PHONY: stored-example
stored-example: all $(BUILD)/tools/seed-weights
	@scripts/install-packages curl
	tests/stored/make-example $(BUILD) tests/stored/$(VERSION)

$(BUILD)/tools/seed-weights: $(call objects,tests/stored/seed) $(BUILD)/internal.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBRARIES) -o $@

# What tests/survive preloads into a command.
run-tests: $(BUILD)/faults.so $(BUILD)/no_hevc.so
$(BUILD)/faults.so $(BUILD)/no_hevc.so: $(BUILD)/%.so: tests/survive/inject/%.c
	@mkdir -p $(@D)
	@$(CC) -std=c17 -D_GNU_SOURCE $(WARNINGS) $(CFLAGS) -fPIC -shared $< -o $@

# make test-threads builds cit with clang and ThreadSanitizer, in build/threads, and runs it.
.PHONY: test-threads
test-threads: packages
	@scripts/install-packages clang libclang-rt-dev libomp-dev curl jq
	@$(MAKE) BUILD=build/threads CC=clang CUDA=0 SANITIZERS=-fsanitize=thread \
		CFLAGS='-O1 -gline-tables-only -DONE_VECTOR_WIDTH' all
	tests/threads/run build/threads

GLIB_LOCKS := g_mutex_lock g_mutex_unlock g_once_init_enter g_once_init_leave g_async_queue_push \
	g_async_queue_try_pop
build/threads/bin/cit: build/threads/obj/tests/threads/glib/locks.o
build/threads/bin/cit: LDFLAGS += $(GLIB_LOCKS:%=-Wl,--wrap=%)

# make test-slurm runs a study on a Slurm cluster that it starts on this machine. It needs root.
.PHONY: test-slurm
test-slurm: packages
	@scripts/install-packages munge slurmctld slurmd slurm-client iproute2 procps jq
	@$(MAKE) all
	tests/cluster/start-slurm $(abspath tests/cluster/study-on-slurm $(BUILD)/bin)
