COMMAND_LIST := -DEACH_COMMAND='$(patsubst cli/commands/%.c,COMMAND(%),$(wildcard cli/commands/*.c))'
$(BUILD)/obj/cli/main.o: CPPFLAGS += $(COMMAND_LIST)
$(BUILD)/obj/cli/main.o: $(wildcard cli/commands)

BUILT_WITH = -DBUILT_WITH='"$(shell for module in $(MODULES); do \
	echo "$$module $$(pkg-config --modversion $$module)"; done | paste -sd, | sed 's/,/, /g')"'
$(BUILD)/obj/cli/commands/doctor.o: CPPFLAGS += $(BUILT_WITH)
$(BUILD)/tidy/cli/commands/doctor.ok: TIDY_FLAGS = $(BUILT_WITH)
