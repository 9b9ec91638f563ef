// Plays out a kernel's grid. Each thread of a block is a fibre. A warp runs as far ahead as the
// barriers let it, and odd blocks run backwards, so that a missing barrier gives wrong results.
#include "tests/cuda/harness/device_code.h"

#include <sanitizer/asan_interface.h>
#include <ucontext.h>
#include <utility>
#include <vector>

uint3 threadIdx, blockIdx;
dim3 gridDim;

namespace
{

constexpr int WARP = 32, MAX_THREADS = 256;
enum State { READY, AT_BLOCK_BARRIER, AT_WARP_BARRIER, DONE };

// swapcontext() makes a system call, which would be most of the harness's time.
using Place = void *[5];

struct Fibre {
    Place place;
    State state;
    int line, exchanges;
    bool exists;
};

Fibre fibres[MAX_THREADS];
alignas(64) char stacks[MAX_THREADS][64 << 10];
Place scheduler;
const std::function<void()> *body;

// ASan would take these jumps for exceptions, and forget what it knows of the stack.
#define JUMPS __attribute__((noinline, no_sanitize("address", "undefined")))

JUMPS void jump(Place to)
{
    __builtin_longjmp(to, 1);
}

JUMPS void switch_to(Place from, Place to)
{
    if (!__builtin_setjmp(from))
        jump(to);
}

void suspend(State state, int line)
{
    Fibre &fibre = fibres[threadIdx.x];
    fibre.state = state;
    fibre.line = line;
    switch_to(fibre.place, scheduler);
}

void fibre_main()
{
    for (;;) {
        (*body)();
        suspend(DONE, 0);
    }
}

JUMPS void start(int thread)
{
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = stacks[thread];
    context.uc_stack.ss_size = sizeof stacks[thread];
    makecontext(&context, fibre_main, 0);
    if (!__builtin_setjmp(scheduler))
        setcontext(&context);
}

void resume(int thread)
{
    threadIdx = {(unsigned)thread, 0, 0};
    if (std::exchange(fibres[thread].exists, true))
        switch_to(scheduler, fibres[thread].place);
    else
        start(thread);
}

// Runs a warp until each thread has ended or waits for the block.
void run_warp(int first, bool backwards)
{
    for (int waiting = WARP; waiting > 0;) {
        for (int i = 0; i < WARP; i++)
            if (const int thread = first + (backwards ? WARP - 1 - i : i);
                fibres[thread].state == READY)
                resume(thread);
        waiting = 0;
        for (Fibre *fibre = fibres + first; fibre < fibres + first + WARP; fibre++) {
            if (fibre->state != AT_WARP_BARRIER)
                continue;
            REQUIRE(fibre->line == fibres[first].line);
            fibre->state = READY;
            waiting++;
        }
        REQUIRE(waiting == 0 || waiting == WARP);
    }
}

void run_block(int threads, bool backwards)
{
    for (int i = 0; i < threads; i++) {
        fibres[i].state = READY;
        fibres[i].exchanges = 0;
    }
    for (bool ended = false; !ended;) {
        for (int first = 0; first < threads; first += WARP)
            run_warp(backwards ? threads - WARP - first : first, backwards);
        ended = fibres[0].state == DONE;
        for (int i = 0; i < threads; i++) {
            REQUIRE(fibres[i].line == fibres[0].line); // all reach a barrier, or none does
            fibres[i].state = READY;
        }
    }
}

} // namespace

void grid_run(dim3 blocks, dim3 threads, const std::function<void()> &kernel)
{
    REQUIRE(threads.x <= MAX_THREADS && threads.x % WARP == 0 && threads.y * threads.z == 1);
    static bool backwards;
    body = &kernel;
    gridDim = blocks;
    for (blockIdx.z = 0; blockIdx.z < blocks.z; blockIdx.z++)
        for (blockIdx.y = 0; blockIdx.y < blocks.y; blockIdx.y++)
            for (blockIdx.x = 0; blockIdx.x < blocks.x; blockIdx.x++)
                run_block((int)threads.x, backwards = !backwards);
    body = nullptr;
}

void grid_wait_for_block(int line)
{
    suspend(AT_BLOCK_BARRIER, line);
}

void grid_wait_for_warp(int line)
{
    suspend(AT_WARP_BARRIER, line);
}

const float *grid_exchange(const float *own, int count, int line)
{
    // Two tables in turn, since a thread may be an exchange ahead of one that has yet to read.
    static float tables[2][MAX_THREADS][EXCHANGED];
    const unsigned thread = threadIdx.x;
    auto &table = tables[fibres[thread].exchanges++ % 2];
    std::copy(own, own + count, table[thread]);
    grid_wait_for_warp(line);
    return table[thread - thread % WARP];
}

void guard_around(const KernelTask &task, bool guarded)
{
    std::vector<std::pair<const void *, size_t>> own;
    const auto add = [&](const TensorView &view) {
        if (view.data)
            own.emplace_back(view.data, (size_t)view.batch * view.pixels * view.padded *
                                            type_bytes(view.type));
    };
    std::for_each(task.in, task.in + NODE_INPUTS, add);
    std::for_each(task.out, task.out + NODE_OUTPUTS, add);
    if (task.scratch)
        own.emplace_back(task.scratch, task.scratch_floats * sizeof(float));
    for (const auto &[start, bytes] : own) {
        REQUIRE(is_on_device(start, bytes));
        allocation_guard(start, guarded);
    }
    for (const auto &[start, bytes] : own)
        ASAN_UNPOISON_MEMORY_REGION(start, bytes);
}
