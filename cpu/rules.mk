# DNNL_HOME=DIR takes oneDNN from DIR/include and DIR/lib. The old kind of search path reaches
# every library, so that libheif cannot load a libstdc++ that is too old for that oneDNN.
ifdef DNNL_HOME
LIBRARIES += $(abspath $(DNNL_HOME))/lib/libdnnl.so \
	-Wl,--disable-new-dtags,-rpath,$(abspath $(DNNL_HOME))/lib
$(BUILD)/obj/cpu/%.o: LANGUAGE += -isystem $(DNNL_HOME)/include
else
LIBRARIES += -ldnnl
endif

# The kernels are built once for each instruction set; cpu/backend.c picks one at run time.
KERNEL_FLAGS_portable :=
KERNEL_FLAGS_avx2 := -mavx2 -mfma
KERNEL_FLAGS_avx512 := -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512
KERNEL_FLAGS_avx512_bf16 := $(KERNEL_FLAGS_avx512) -mavx512bf16 -DKERNELS_BF16
KERNEL_SETS := portable \
	$(if $(filter x86_64%,$(shell $(CC) -dumpmachine 2>/dev/null)),avx2 avx512 avx512_bf16)
KERNEL_OBJECTS := $(KERNEL_SETS:%=$(BUILD)/obj/cpu/kernels/%.o)
BYTE_KERNEL_OBJECTS := $(KERNEL_SETS:%=$(BUILD)/obj/cpu/kernels/%_bytes.o)
LIBRARY_OBJECTS += $(KERNEL_OBJECTS) $(BYTE_KERNEL_OBJECTS)
kernel_flags = -ffp-contract=fast -DKERNELS=kernels_$(1) -DBYTE_KERNELS=byte_kernels_$(1) \
	$(KERNEL_FLAGS_$(1))

# Objects compiled for one oneDNN must not be linked with another.
DNNL_STAMP := $(BUILD)/generated/onednn$(subst /,-,$(abspath $(DNNL_HOME)))
$(call objects,cpu) $(KERNEL_OBJECTS) $(BYTE_KERNEL_OBJECTS): $(DNNL_STAMP) Makefile
$(DNNL_STAMP):
	@mkdir -p $(@D) && rm -f $(@D)/onednn* && touch $@

define compile_kernels
@mkdir -p $(@D)
@echo "  CC  $< ($*)"
@$(COMPILE) $(call kernel_flags,$*) -c $< -o $@
endef

$(KERNEL_OBJECTS): $(BUILD)/obj/cpu/kernels/%.o: cpu/kernels/table.c
	$(compile_kernels)

$(BYTE_KERNEL_OBJECTS): $(BUILD)/obj/cpu/kernels/%_bytes.o: cpu/kernels/bytes.c
	$(compile_kernels)

$(BUILD)/tidy/cpu/kernels/%.ok: TIDY_FLAGS := $(call kernel_flags,$(lastword $(KERNEL_SETS)))
