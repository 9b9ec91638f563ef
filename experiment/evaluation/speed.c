#include "experiment/evaluation/speed.h"

#include "model/detect/files.h"

#include <omp.h>

enum { MOST_PHOTOS = 64, ROUNDS = 3 };

// Fewer photos are taken where a round would last longer than this on the CPU.
#define ROUND_SECONDS 2.0

static GPtrArray *spread_files(const Evaluation *evaluation, int count)
{
    GPtrArray *files = g_ptr_array_new();
    for (int64_t i = 0; i < count; i++)
        g_ptr_array_add(files, (char *)evaluation->photos[i * evaluation->count / count]->file);
    return files;
}

static GPtrArray *files_to_time(const Model *model, const Evaluation *evaluation,
                                DetectOptions options)
{
    const int most = MIN(evaluation->count, MOST_PHOTOS);
    g_autoptr(GPtrArray) files = spread_files(evaluation, most);
    const double affordable =
        most * ROUND_SECONDS / detect_files_cpu_seconds(model, files, options);
    return spread_files(evaluation, (int)fmin(most, fmax(affordable, 2 * omp_get_max_threads())));
}

static void count_read(G_GNUC_UNUSED int index, PhotoResult *result, void *read)
{
    *(int *)read += result->ok;
    g_free(result->found.items);
}

// With the processor's name, where Linux gives one.
static const char *machine_of(const Device *device)
{
    const char *description = device_description(device);
    g_autofree char *info = NULL;
    g_autoptr(GRegex) line = g_regex_new("^model name\\s*: (.+)", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_file_get_contents("/proc/cpuinfo", &info, NULL, NULL) ||
        !g_regex_match(line, info, 0, &match))
        return g_intern_string(description);
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autofree char *both = g_strdup_printf("%s (%s)", name, description);
    return g_intern_string(both);
}

bool speed_measure(Device *device, const Model *model, const Evaluation *evaluation, Speed *speed,
                   Error *error)
{
    const DetectOptions options = detect_options_searching(
        (DetectOptions){.purpose = DETECT_FOR_COUNTING, .threshold = evaluation->threshold});
    g_autoptr(GPtrArray) files = files_to_time(model, evaluation, options);
    g_autoptr(Detector) detector = detector_new(device, model, error);
    if (!detector)
        return false;
    double seconds[1 + ROUNDS]; // the first compiles the network, and does not count
    int read = 0;
    for (size_t round = 0; round < G_N_ELEMENTS(seconds); round++) {
        const double start = omp_get_wtime();
        read = 0;
        if (!detector_run(detector, (const char *const *)files->pdata, (int)files->len, options,
                          count_read, &read, error))
            return false;
        seconds[round] = omp_get_wtime() - start;
    }
    const double median =
        fmax(fmin(seconds[1], seconds[2]), fmin(fmax(seconds[1], seconds[2]), seconds[3]));
    if (read)
        *speed = (Speed){read, median / read, machine_of(device),
                         g_intern_string(detector_precision(device, model))};
    return true;
}
