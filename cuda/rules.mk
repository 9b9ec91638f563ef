# The CUDA back end, build/lib/libcit-cuda.so, where nvcc and cuDNN 9 are installed.
#   CUDA=0            leaves it out
#   CUDA_ARCHS=86     builds for those compute capabilities alone, which is quicker
#   NVCC=, CUDNN_HOME=  say where they are
# make gpu-kit DATA=DIR packs what a visit to a GPU machine needs.
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA_HOME ?= $(abspath $(dir $(realpath $(shell command -v $(NVCC) 2>/dev/null)))..)
CUDA_PREFIXES := $(filter-out /usr,$(CUDNN_HOME) $(CUDA_HOME))
CUDA_INCLUDES := $(addprefix -isystem ,$(wildcard $(CUDA_PREFIXES:%=%/include)))
CUDA_LIBRARY_FOLDERS := $(wildcard $(foreach prefix,$(CUDA_PREFIXES),$(prefix)/lib64 $(prefix)/lib))
# The file's name is in full, since cuDNN from pip has no libcudnn.so.
LINK_CUDNN := $(foreach folder,$(CUDA_LIBRARY_FOLDERS),-L$(folder) -Wl,-rpath,$(folder)) -l:libcudnn.so.9
CUDA ?= $(if $(NVCC),$(shell echo '_Static_assert(CUDNN_MAJOR == 9 && CUDART_VERSION >= 12000, "");' | \
	$(CC) $(CUDA_INCLUDES) -include cudnn.h -fsyntax-only -x c - 2>/dev/null && echo 1))
WITH_CUDA := $(filter 1,$(CUDA))

CUDA_KERNELS := $(wildcard cuda/kernels/*.cu)
CUDA_BASE_SOURCES := base/error.c base/progress.c
CUDA_HOST_OBJECTS := $(patsubst %.c,$(BUILD)/obj/shared/%.o,$(wildcard cuda/*.c) $(CUDA_BASE_SOURCES))
CUDA_LIBRARY := $(if $(WITH_CUDA),$(BUILD)/lib/libcit-cuda.so)

.PHONY: gpu-kit
ifneq ($(WITH_CUDA),)
all: $(CUDA_LIBRARY)

# Machine code for these, as far as the toolkit goes. Any other card compiles the PTX when it is
# first used. Nothing newer than Ampere's instructions is used, so one PTX serves all from there on.
CUDA_ARCHS ?= $(filter 75 80 86 90 100 120,$(patsubst sm_%,%,$(shell $(NVCC) --list-gpu-code)))
NVCC_LANGUAGE := -std=c++17 -I. -O2 -ftz=true -lineinfo -Xcompiler -fPIC,-fvisibility=hidden,-Wall,-Wextra
CUDA_LINK_FLAGS := -shared -Wl,-z,defs,--exclude-libs,ALL -lcudart_static -lstdc++ -ldl -lrt -lm
NVCC_FLAGS = $(NVCC_LANGUAGE) -Xfatbin -compress-all \
	$(if $(WERROR),-Werror all-warnings -Xcompiler -Werror) -gencode arch=compute_80,code=compute_80 \
	$(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(if $(filter 75,$(arch)),75,80),code=sm_$(arch))

# The sanitizers do not reach device code, so both builds share it. The tests read each kernel's
# registers and shared memory from the .usage files.
DEVICE_CODE := $(BUILD:/sanitize=)/device
$(DEVICE_CODE)/%.o: cuda/kernels/%.cu
	@mkdir -p $(@D)
	@echo "  NVCC $<"
	@$(NVCC) $(NVCC_FLAGS) --resource-usage -MMD -MP -c $< -o $@ 2>$(@:.o=.usage); status=$$?; \
		grep -v '^ptxas info\|bytes stack frame' $(@:.o=.usage) >&2; exit $$status
-include $(wildcard $(DEVICE_CODE)/*.d)

$(BUILD)/obj/shared/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC  $< (shared)"
	@$(COMPILE) $(CUDA_INCLUDES) -fvisibility=hidden -c $< -o $@

$(CUDA_LIBRARY): $(CUDA_HOST_OBJECTS) $(CUDA_KERNELS:cuda/kernels/%.cu=$(DEVICE_CODE)/%.o)
	@mkdir -p $(@D)
	@$(LINK) $^ $(LINK_CUDNN) $(shell pkg-config --libs glib-2.0) $(CUDA_LINK_FLAGS) -o $@

# What the kit needs to build the library again, where there may be no make.
$(BUILD)/kit-settings: cuda/rules.mk Makefile
	@printf "%s='%s'\n" nvcc_flags '$(NVCC_LANGUAGE)' base_sources '$(CUDA_BASE_SOURCES)' \
		c_flags '$(filter-out /% -isystem,$(LANGUAGE)) -O2 -fPIC -fvisibility=hidden' \
		link_flags '$(CUDA_LINK_FLAGS)' >$@

KIT_PARTS := all $(BUILD)/bench/engine $(BUILD)/bench/detect_speed $(BUILD)/kit-settings
gpu-kit: $(KIT_PARTS)
	@cuda/kit/pack $(BUILD) '$(DATA)/orchard957' $(BUILD)/gpu-kit
else
gpu-kit:
	@echo "The GPU kit needs the CUDA back end: nvcc 12 or later, and cuDNN 9." >&2; exit 1

ifneq ($(and $(NVCC),$(filter-out 0,$(or $(CUDA),none)),$(filter 0,$(MAKELEVEL))),)
$(info Building without the GPU: it needs CUDA 12 or later and cuDNN 9; CUDNN_HOME says where.)
endif
endif

include $(wildcard tests/cuda/rules.mk)
