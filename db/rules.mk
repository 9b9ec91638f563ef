$(BUILD)/obj/db/schema.o: $(wildcard db/*.sql)
