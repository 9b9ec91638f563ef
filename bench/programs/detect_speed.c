// Times detection from JPEG files to boxes, without start-up, and prints the photos a second.
#include "ingest/scan.h"
#include "model/detect/detector.h"
#include "model/score/score.h"
#include "model/starter/starter.h"

#include <omp.h>
#include <stdio.h>

typedef struct {
    Detector *detector;
    const GPtrArray *files;
    DetectOptions options;
    bool singly; // each photo waits for the boxes of the one before, as from a camera
    Image frame; // if it has pixels, it stands for every photo, already decoded and scaled
} Race;

static void discard(G_GNUC_UNUSED int index, PhotoResult *result, void *all_read)
{
    *(bool *)all_read &= result->ok;
    g_free(result->found.items);
}

static bool copy_frame(const void *context, G_GNUC_UNUSED int index, G_GNUC_UNUSED int long_side,
                       Image *image, PhotoInfo *info, G_GNUC_UNUSED Error *error)
{
    const Image *frame = context;
    *image = *frame;
    image->pixels = g_memdup2(frame->pixels, image_bytes(frame->width, frame->height));
    *info = (PhotoInfo){.width = frame->width, .height = frame->height};
    return true;
}

static bool time_photos(const Race *race, int count, double *seconds, Error *error)
{
    g_autofree const char **paths = g_new(const char *, count);
    for (int i = 0; i < count; i++)
        paths[i] = race->files->pdata[i % race->files->len];
    bool all_read = true;
    const double start = seconds_now() - detector_setup_seconds(race->detector);
    const int at_once = race->singly ? 1 : count;
    for (int i = 0; i < count; i += at_once) {
        const PhotoSource source = race->frame.pixels
                                       ? (PhotoSource){copy_frame, &race->frame, at_once}
                                       : photo_files(paths + i, at_once);
        if (!detector_run_on(race->detector, source, race->options, discard, &all_read, error))
            return false;
    }
    *seconds = seconds_now() - detector_setup_seconds(race->detector) - start;
    return all_read || fail(error, "a photo could not be read");
}

// The first run compiles the network. The others grow until one is long enough to count.
static bool measure(const Race *race, double wanted, Error *error)
{
    const int cores = omp_get_max_threads();
    double seconds;
    if (!time_photos(race, cores, &seconds, error))
        return false;
    for (int each = 1; time_photos(race, each * cores, &seconds, error);
         each = 1 + (int)(each * MIN(16, wanted / seconds)))
        if (seconds > 0.7 * wanted)
            return printf("%.3f\n", each * cores / seconds) > 0;
    return false;
}

static bool bench(char **words, Error *error)
{
    Precision precision = 0;
    while (PRECISION_NAMES[precision] && !g_str_equal(PRECISION_NAMES[precision], words[1]))
        precision++;
    if (!PRECISION_NAMES[precision])
        return fail(error, "%s is no precision", words[1]);
    g_autoptr(Model) model =
        g_str_equal(words[0], "starter") ? starter_load(error) : model_load(words[0], error);
    g_autoptr(Device) device =
        model ? device_open(words[5] ? words[5] : "cpu", precision, NULL, error) : NULL;
    g_autoptr(Detector) detector = device ? detector_new(device, model, error) : NULL;
    g_autoptr(GPtrArray) files =
        detector ? scan_photos((const char *[]){words[3]}, 1, NULL, error) : NULL;
    if (!files || (files->len == 0 && !fail(error, "%s: no photos", words[3])))
        return false;
    const int size = (int)g_ascii_strtoll(words[2], NULL, 10);
    // The peers' threshold. A barely trained model's own lets thousands of candidates through.
    Race race = {detector, files,
                 .options = {DETECT_FOR_COUNTING, DEFAULT_THRESHOLD, size, .tile = size}};
    const bool frames = words[5] && g_strcmp0(words[6], "frames") == 0;
    race.singly = frames || (words[5] && g_strcmp0(words[6], "singly") == 0);
    if (frames && !photo_load(files->pdata[0], size, &race.frame, &(PhotoInfo){0}, error))
        return false;
    const bool ok = measure(&race, g_ascii_strtod(words[4], NULL), error);
    image_clear(&race.frame);
    return ok;
}

int main(int argc, char **argv)
{
    Error error = {.message = "Usage: detect_speed WEIGHTS|starter PRECISION SIZE PHOTOS SECONDS "
                              "[DEVICE [singly|frames]]"};
    g_log_writer_default_set_use_stderr(TRUE);
    if (argc >= 6 && argc <= 8 && bench(argv + 1, &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", error.message);
    return EXIT_FAILURE;
}
