# The schema's files, in name order, as the bytes of a C array.
SCHEMA_FILES := $(sort $(wildcard db/schema_*.sql))
$(BUILD)/generated/schema.inc: $(SCHEMA_FILES)
	@mkdir -p $(@D)
	@cat $^ | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/obj/db/schema.o $(BUILD)/tidy/db/schema.ok: $(BUILD)/generated/schema.inc
$(BUILD)/obj/db/schema.o $(BUILD)/tidy/db/schema.ok: LANGUAGE += -I$(BUILD)/generated
