# The CUDA back end's test tools; cuda/rules.mk includes this. Without the toolkit the tests that
# need them are skipped.
HARNESS_SOURCES := $(CUDA_KERNELS) $(wildcard tests/cuda/harness/*.cpp)
NEED_TOOLKIT := $(patsubst %.c,$(BUILD)/tidy/%.ok,$(wildcard cuda/*.c tests/cuda/planner/*.c))

ifneq ($(WITH_CUDA),)
run-tests: export CIT_WITH_CUDA := 1
run-tests: export CIT_DEVICE_CODE := $(abspath $(DEVICE_CODE))
run-tests: export CIT_CUDA_HOME := $(CUDA_HOME)
run-tests: $(BUILD)/harness/lib/libcit-cuda.so $(BUILD)/harness/planner
# The sanitizers' programs would not run on the kit's libraries.
run-tests: $(if $(SANITIZE),,$(KIT_PARTS))

# The harness's folder comes first, for its tensor_core.cuh. Its fibres jump between stacks, which
# fortified and control-flow-protected code would stop.
HARNESS_LANGUAGE := -x c++ -std=c++17 -Itests/cuda/harness -I. $(CUDA_INCLUDES) -fopenmp-simd \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags glib-2.0)) \
	-fno-strict-aliasing -U_FORTIFY_SOURCE -fcf-protection=none -Wall -Wextra -Wshadow \
	-Wno-unknown-pragmas -Wno-missing-field-initializers $(if $(WERROR),-Werror)
as_device_code = $(if $(filter %.cu,$<),-include tests/cuda/harness/device_code.h)

$(BUILD)/obj/harness/%.o: %
	@mkdir -p $(@D)
	@echo "  CXX $< (harness)"
	@$(CXX) $(HARNESS_LANGUAGE) $(as_device_code) $(SANITIZERS) -O2 -g1 -fPIC -fvisibility=hidden \
		-MMD -MP -c $< -o $@

# Laid out like the build, so that a copy of cit in harness/bin would load it.
$(BUILD)/harness/lib/libcit-cuda.so: $(filter-out %/libraries.o,$(CUDA_HOST_OBJECTS)) \
		$(HARNESS_SOURCES:%=$(BUILD)/obj/harness/%.o)
	@mkdir -p $(@D)
	@$(LINK) -shared -Wl,-z,defs $^ -lstdc++ $(shell pkg-config --libs glib-2.0) -lm -o $@

$(BUILD)/harness/planner: $(BUILD)/obj/shared/tests/cuda/planner/planner.o \
		$(patsubst %,$(BUILD)/obj/shared/cuda/%.o,convolution descriptors engines libraries) \
		$(BUILD)/internal.a | $(BUILD)/harness/driver/libcuda.so.1
	@$(LINK) $^ $(LINK_CUDNN) $(LIBRARIES) -o $@

# cuDNN wants to find every function of the driver. The toolkit's stub gives their names.
DRIVER_STUB := $(firstword $(wildcard $(CUDA_LIBRARY_FOLDERS:%=%/stubs/libcuda.so)) \
	/usr/lib/x86_64-linux-gnu/stubs/libcuda.so)
$(BUILD)/harness/driver/libcuda.so.1: tests/cuda/planner/driver.c
	@mkdir -p $(@D)
	@nm -D --defined-only $(DRIVER_STUB) | awk '$$3 ~ /^cu/ { print "--defsym=" $$3 "=refuse" }' | \
		grep -Ev '=cuLibrary(LoadData|GetKernel|Unload)=' >$(@D)/others
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CUDA_INCLUDES) -shared -fPIC $< -Wl,@$(@D)/others -o $@

$(NEED_TOOLKIT): TIDY_FLAGS := $(CUDA_INCLUDES)

# clang-tidy cannot parse the toolkit as CUDA, so it reads the kernels as the harness compiles them.
lint-tidy: $(HARNESS_SOURCES:%=$(BUILD)/tidy/harness/%.ok)
$(BUILD)/tidy/harness/%.ok: % .clang-tidy $(wildcard cuda/kernels/*h tests/cuda/harness/*.h)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(HARNESS_LANGUAGE) $(as_device_code) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@mv $@.log $@
else
$(NEED_TOOLKIT):
	@echo "Not linted, for want of the CUDA toolkit: $(@:$(BUILD)/tidy/%.ok=%.c)"
endif
