COMMAND_LIST := -DEACH_COMMAND='$(patsubst cli/commands/%.c,COMMAND(%),$(wildcard cli/commands/*.c))'
$(BUILD)/obj/cli/main.o: CPPFLAGS += $(COMMAND_LIST)
$(BUILD)/obj/cli/main.o: $(wildcard cli/commands)
