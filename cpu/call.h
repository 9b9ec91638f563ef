// A oneDNN primitive with the memory that it works on.
#pragma once

#include "cpu/versions.h"

#include <stdbool.h>

enum { MAX_ARGUMENTS = 6 };

typedef struct {
    dnnl_primitive_desc_t description;
    dnnl_primitive_t primitive;
    dnnl_exec_arg_t arguments[MAX_ARGUMENTS];
    int argument_count;
} Call;

typedef struct {
    int role;
    const Description *description; // NULL leaves the argument out
    const void *data;
} Argument;

dnnl_status_t call_bind(Call *call, dnnl_engine_t engine, const Argument *arguments, int count);
dnnl_status_t call_run(const Call *call, dnnl_stream_t stream);

// A `borrowed` call has its own arguments and another's primitive.
void call_clear(Call *call, bool borrowed);

// The description of what the primitive wants as DNNL_ARG_SCRATCHPAD.
const Description *call_scratchpad(const Call *call);
