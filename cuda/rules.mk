# The CUDA back end, build/lib/libcit-cuda.so, where nvcc and cuDNN 9 are installed.
#   CUDA=0            leaves it out
#   CUDA_ARCHS=86     builds for those compute capabilities alone, which is quicker
#   NVCC=, CUDNN_HOME=  say where they are
# make gpu-kit packs what a visit to a GPU machine needs.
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
CUDA_HOST_OBJECTS := $(patsubst %.c,$(BUILD)/obj/shared/%.o,$(wildcard cuda/*.c) base/error.c \
	base/progress.c)
CUDA_LIBRARY := $(if $(WITH_CUDA),$(BUILD)/lib/libcit-cuda.so)

.PHONY: gpu-kit
ifneq ($(WITH_CUDA),)
all: $(CUDA_LIBRARY)

# Machine code for these, as far as the toolkit goes. Any other card compiles the PTX when it is
# first used. Nothing newer than Ampere's instructions is used, so one PTX serves all from there on.
CUDA_ARCHS ?= $(filter 75 80 86 90 100 120,$(patsubst sm_%,%,$(shell $(NVCC) --list-gpu-code)))
NVCC_FLAGS = -std=c++17 -I. -O2 -ftz=true -lineinfo -Xfatbin -compress-all \
	-Xcompiler -fPIC,-fvisibility=hidden,-Wall,-Wextra \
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
	@$(COMPILE) $(CUDA_INCLUDES) -fPIC -fvisibility=hidden -c $< -o $@

$(CUDA_LIBRARY): $(CUDA_HOST_OBJECTS) $(CUDA_KERNELS:cuda/kernels/%.cu=$(DEVICE_CODE)/%.o)
	@mkdir -p $(@D)
	@$(LINK) -shared -Wl,-z,defs,--exclude-libs,ALL $^ $(LINK_CUDNN) -lcudart_static -lstdc++ \
		$(shell pkg-config --libs glib-2.0) -ldl -lrt -lm -o $@

gpu-kit: all $(BUILD)/bench/engine $(BUILD)/bench/detect_speed
	@cuda/kit/pack $(BUILD)
else
gpu-kit:
	@echo "The GPU kit needs the CUDA back end: nvcc 12 or later, and cuDNN 9." >&2; exit 1

ifneq ($(and $(NVCC),$(filter-out 0,$(or $(CUDA),none)),$(filter 0,$(MAKELEVEL))),)
$(info Building without the GPU: it needs CUDA 12 or later and cuDNN 9; CUDNN_HOME says where.)
endif
endif

include $(wildcard tests/cuda/rules.mk)
