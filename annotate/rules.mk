$(BUILD)/obj/annotate/review/page_files.o: $(wildcard annotate/review/page/*)

# cit-review's page in Chromium. Debian's Python has Selenium.
BROWSER_PACKAGES := chromium chromium-driver python3-selenium
.PHONY: test-page
# ONLY=WORD picks tests. Their screenshots stay in $(BUILD)/screenshots.
test-page: all
	@scripts/install-packages $(BROWSER_PACKAGES)
	CIT_BIN=$(abspath $(BUILD)/bin) SCREENSHOTS=$(abspath $(BUILD)/screenshots) \
		/usr/bin/python3 -B -m unittest discover -s tests/review $(if $(ONLY),-k '$(ONLY)')
