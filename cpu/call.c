#include "cpu/call.h"

#include <stddef.h>

dnnl_status_t call_bind(Call *call, dnnl_engine_t engine, const Argument *arguments, int count)
{
    for (const Argument *argument = arguments; argument < arguments + count; argument++) {
        if (!argument->description)
            continue;
        dnnl_exec_arg_t *bound = &call->arguments[call->argument_count];
        bound->arg = argument->role;
        const dnnl_status_t status = dnnl_memory_create(&bound->memory, argument->description,
                                                        engine, (void *)argument->data);
        if (status != dnnl_success)
            return status;
        call->argument_count++;
    }
    return dnnl_success;
}

dnnl_status_t call_run(const Call *call, dnnl_stream_t stream)
{
    return dnnl_primitive_execute(call->primitive, stream, call->argument_count, call->arguments);
}

void call_clear(Call *call, bool borrowed)
{
    for (int i = 0; i < call->argument_count; i++)
        dnnl_memory_destroy(call->arguments[i].memory);
    if (borrowed)
        return;
    dnnl_primitive_destroy(call->primitive);
    dnnl_primitive_desc_destroy(call->description);
}

const Description *call_scratchpad(const Call *call)
{
    return dnnl_primitive_desc_query_md(call->description, dnnl_query_scratchpad_md, 0);
}
