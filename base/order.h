// Comparisons for qsort() and g_array_sort().
#pragma once

static inline int doubles_ascending(const void *a, const void *b)
{
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}
