$(BUILD)/obj/reports/page.o: reports/page.css
