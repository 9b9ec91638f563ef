#include "cpu/pages.h"

#include "base/memory.h"

#include <sys/mman.h>

bool pages_check_ulimit(size_t bytes, Error *error)
{
    enum { SPARE_BYTES = 48 << 20 };
    if (bytes + SPARE_BYTES <= memory_left_by_ulimit())
        return true;
    return fail_as(error, ERROR_MEMORY,
                   "not enough memory under the limit of `ulimit -v` or `ulimit -d`; raise it, or "
                   "try a smaller --size");
}

bool pages_new(Pages *pages, size_t bytes, Error *error)
{
    bytes = MAX(bytes, 1);
    if (!pages_check_ulimit(bytes, error))
        return false;
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return fail_as(error, ERROR_MEMORY, "no memory for %zu MB; try a smaller --size or --batch",
                       bytes >> 20);
    madvise(start, bytes, MADV_HUGEPAGE);
    *pages = (Pages){start, bytes};
    return true;
}

void pages_free(Pages *pages)
{
    if (pages->start)
        munmap(pages->start, pages->bytes);
    *pages = (Pages){0};
}
