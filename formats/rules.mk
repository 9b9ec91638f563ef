# ONNX's messages, generated from the distribution's definition of them.
ONNX_PROTO ?= /usr/include/onnx/onnx.proto
ONNX_CODE := $(BUILD)/generated/onnx.pb-c
LIBRARY_OBJECTS += $(ONNX_CODE).o

$(ONNX_CODE).c $(ONNX_CODE).h &: $(ONNX_PROTO)
	@mkdir -p $(@D)
	@protoc-c --proto_path=$(<D) --c_out=$(@D) $(<F)

$(ONNX_CODE).o: $(ONNX_CODE).c
	@$(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

ONNX_USERS := $(foreach name,formats/onnx $(basename $(wildcard tests/onnx/*.c)), \
	$(BUILD)/obj/$(name).o $(BUILD)/tidy/$(name).ok)
$(ONNX_USERS): $(ONNX_CODE).h
$(ONNX_USERS): LANGUAGE += -isystem $(BUILD)/generated
