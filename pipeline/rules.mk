# PHOTOS and MINUTES reach the script through the environment, so that spaces need no quoting here.
.PHONY: demo
demo: packages
	@$(MAKE) --silent all
	@scripts/demo $(BUILD)/bin build/demo
