# make          build build/bin/cit and its links, and build/lib/libcit.so
# make test     install what is missing, build and run the tests
# make demo     render a small orchard, train on it and report; PHOTOS=DIR uses your photos
# make lint     clang-format, clang-tidy and the script linters
# make install  into PREFIX; packaging/rules.mk also has uninstall, dist and deb
# SANITIZE=1 builds under ASan and UBSan, in build/sanitize.

PACKAGES := gcc libc6-dev pkg-config libglib2.0-dev libsqlite3-dev libxml2-dev libjpeg-dev \
	libpng-dev libheif-dev libexif-dev libyuv-dev libjansson-dev libyajl-dev libyaml-dev \
	libcsv-dev libxxhash-dev libcairo2-dev libdnnl-dev libmicrohttpd-dev libcriterion-dev \
	libonnx-dev libprotobuf-c-dev protobuf-c-compiler libtiff-dev libwebp-dev libstb-dev
TEST_PACKAGES := ffmpeg mandoc bash-completion curl g++ locales
MODULES := glib-2.0 sqlite3 libxml-2.0 libjpeg libpng libheif libexif jansson yajl yaml-0.1 \
	libxxhash cairo libmicrohttpd libprotobuf-c libtiff-4 libwebp libwebpdemux stb
PLAIN_LIBRARIES := -lyuv -lcsv -lm

BUILD ?= build$(if $(SANITIZE),/sanitize)
CFLAGS ?= -O2 -g
MAKEFLAGS += --no-print-directory $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc))
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wundef -Wwrite-strings $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=address$(shell echo ,)undefined -fno-sanitize-recover=all)
LANGUAGE := -std=c17 -D_GNU_SOURCE -I. -fopenmp -fno-math-errno -fno-trapping-math \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(MODULES) 2>/dev/null))
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS) -fPIC \
	-fno-semantic-interposition -MMD -MP
LINK = $(CC) -fopenmp $(SANITIZERS) -Wl,--as-needed $(LDFLAGS)
LIBRARIES = $(shell pkg-config --libs $(MODULES)) $(PLAIN_LIBRARIES)

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(addsuffix /*.c,$(1))))
LIBRARY_OBJECTS := $(call objects,base image formats model model/* cpu db ingest occlusion split \
	dataset dataset/* reports experiment experiment/* count count/* annotate/*)
TEST_OBJECTS := $(call objects,tests tests/*)
LINKS := $(patsubst cli/commands/%.c,$(BUILD)/bin/cit-%,$(wildcard cli/commands/*.c))

.PHONY: all packages test run-tests clean
all: $(BUILD)/bin/cit $(LINKS)

# Each part with build rules of its own keeps them beside its code.
include bench/rules.mk $(filter-out bench/rules.mk,$(wildcard */rules.mk))

$(BUILD)/obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(COMPILE) -c $< -o $@

$(BUILD)/internal.a: $(LIBRARY_OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/bin/cit: $(call objects,cli cli/commands) $(BUILD)/internal.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBRARIES) -o $@

$(LINKS): | $(BUILD)/bin/cit
	@ln -sf cit $@

$(BUILD)/cit-tests: $(TEST_OBJECTS) $(API_OBJECTS) $(BUILD)/internal.a
	@$(LINK) $^ $(LIBRARIES) -lcriterion -o $@

packages:
	@scripts/install-packages $(PACKAGES)

# A second make, so that pkg-config sees what was just installed.
test: packages
	@scripts/install-packages $(TEST_PACKAGES)
	@$(MAKE) run-tests

# ONLY='suite/*' picks tests. Tests run side by side, so idle OpenMP threads must not spin.
run-tests: all $(BUILD)/cit-tests
	CIT_BIN=$(abspath $(BUILD)/bin) CIT_SANITIZERS='$(SANITIZERS)' OMP_WAIT_POLICY=passive \
		$(BUILD)/cit-tests $(if $(ONLY),--filter '$(ONLY)')

clean:
	rm -rf build

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
