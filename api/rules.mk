# libcit, with its header and pkg-config file, laid out in build/ as they are installed.
# The soname's number rises with any change to cit.h that a compiled program would notice.
SONAME := libcit.so.0
API_OBJECTS := $(filter-out %/example.o,$(call objects,api))

all: $(BUILD)/lib/libcit.so $(BUILD)/include/cit.h $(BUILD)/lib/pkgconfig/cit.pc

# clang leaves a sanitizer's symbols to the program.
ALL_DEFINED = $(if $(SANITIZERS),,-z defs)

# It is never unloaded, since OpenMP's threads outlive a call.
$(BUILD)/lib/$(SONAME): $(API_OBJECTS) $(BUILD)/internal.a api/exports.map
	@mkdir -p $(@D)
	@$(LINK) -shared -Wl,-soname,$(SONAME),--version-script,api/exports.map,-z,nodelete \
		$(ALL_DEFINED) $(filter-out %.map,$^) $(LIBRARIES) -o $@

$(BUILD)/lib/libcit.so: $(BUILD)/lib/$(SONAME)
	@ln -sf $(SONAME) $@

$(BUILD)/include/cit.h: api/cit.h
	@mkdir -p $(@D) && cp $< $@

$(BUILD)/lib/pkgconfig/cit.pc: api/cit.pc base/version.h
	@mkdir -p $(@D) && sed 's/@VERSION@/$(VERSION)/' $< >$@

$(BUILD)/tidy/api/example.ok: TIDY_FLAGS := -Iapi
