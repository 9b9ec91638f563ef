// Times matching and scoring alone, on boxes that timings/scores.py has written as rows of doubles:
// photo, class, xmin, ymin, xmax, ymax, score. Rows are in photo order.
#include "base/files.h"
#include "base/progress.h"
#include "model/score/score.h"

#include <stdio.h>

typedef struct {
    double photo, class_index;
    Box box;
    double score;
} Row;

static const Row *read_rows(const char *path, size_t *count)
{
    Error error;
    GBytes *bytes = file_read(path, G_MAXSIZE, &error);
    if (!bytes)
        g_error("%s", error.message);
    const Row *rows = g_bytes_unref_to_data(bytes, count);
    *count /= sizeof *rows;
    return rows;
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fputs("Usage: score_speed TRUTHS DETECTIONS PHOTO_COUNT CLASS_COUNT\n", stderr);
        return 2;
    }
    const int photos = (int)strtol(argv[3], NULL, 10), classes = (int)strtol(argv[4], NULL, 10);
    size_t truth_count = 0, detection_count = 0;
    const Row *truth_rows = read_rows(argv[1], &truth_count);
    const Row *detection_rows = read_rows(argv[2], &detection_count);
    Sample *samples = g_new0(Sample, photos);
    Detections *found = g_new0(Detections, photos);
    Truth *truths = g_new(Truth, truth_count);
    Detection *items = g_new(Detection, detection_count);
    for (size_t i = truth_count; i-- > 0;) {
        const Row *row = &truth_rows[i];
        truths[i] = (Truth){row->box, (int)row->class_index, false};
        samples[(int)row->photo].truths = &truths[i];
        samples[(int)row->photo].truth_count++;
    }
    for (size_t i = detection_count; i-- > 0;) {
        const Row *row = &detection_rows[i];
        items[i] = (Detection){row->box, (int)row->class_index, row->score};
        found[(int)row->photo].items = &items[i];
        found[(int)row->photo].count++;
    }

    const double start = seconds_now();
    g_autoptr(Matches) matches = matches_new(samples, found, photos, classes);
    const Scores scores = score_slice(matches, (Slice){0}, DEFAULT_THRESHOLD);
    printf("%.6f %.9f\n", seconds_now() - start, scores.map50_95);
    return 0;
}
