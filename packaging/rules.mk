# make install, make uninstall   under PREFIX (/usr/local), staged in DESTDIR if that is given
# make dist, make deb            a tarball of the last commit, and a package, in build/
# make check-install             proves each of them; PROOFS picks some
VERSION := $(shell sed -n 's/.*CIT_VERSION "\(.*\)"/\1/p' base/version.h)
PROGRAMS := cit $(notdir $(LINKS))
TARBALL := $(BUILD)/cit-$(VERSION).tar.gz
PROOFS ?= deb readme tarball clone onednn3

.PHONY: install uninstall dist deb check-install
all: $(PROGRAMS:%=$(BUILD)/share/man/man1/%.1) $(BUILD)/share/bash-completion/completions/cit

$(BUILD)/share/man/man1/%.1: $(BUILD)/bin/cit | $(BUILD)/bin/%
	@mkdir -p $(@D)
	@$(BUILD)/bin/$* --roff >$@.new && mv $@.new $@

$(BUILD)/share/bash-completion/completions/cit: packaging/completion.bash $(wildcard cli/commands)
	@mkdir -p $(@D)
	@{ cat $<; echo "complete -F _cit $(PROGRAMS)"; } >$@

# The scripts take PREFIX and DESTDIR from the environment, so that spaces need no quoting here.
install deb: export CUDA_LIBRARY := $(CUDA_LIBRARY)
install: all
	@packaging/install-files install $(BUILD) $(PROGRAMS)

uninstall:
	@packaging/install-files uninstall $(BUILD) $(PROGRAMS)

dist:
	@test -e .git || { echo "make dist packs a git commit, and this is no checkout." >&2; exit 1; }
	@git diff --quiet HEAD || echo "Changes that are not committed are left out." >&2
	@mkdir -p $(BUILD)
	git archive --prefix=cit-$(VERSION)/ --output=$(TARBALL) HEAD

deb: packages
	@scripts/install-packages dpkg-dev $(if $(WITH_CUDA),chrpath)
	@$(MAKE) all
	@CUDA_RELEASE=$(if $(WITH_CUDA),$$($(NVCC) --version | sed -n 's/.*release \([0-9]*\)\.\([0-9]*\).*/\1-\2/p')) \
		packaging/make-deb $(BUILD) $(VERSION) $(PROGRAMS)

check-install: packages
	@packaging/check-install $(BUILD) $(VERSION) $(PROOFS)
