// libcit: finds fruit in pictures, and runs the jobs of a cit dataset. docs/library.md is its
// manual.
//
// Compile and link with `pkg-config --cflags --libs cit`.
//
// - A function that can fail returns a cit_status, and cit_last_error() then has the message.
// - In a struct of options, 0 and NULL choose the default. NULL in its place chooses all defaults.
// - Any pointer that receives a result may be NULL, unless it receives a handle or detections.
// - Nothing is printed, and no signal handler is installed.
#ifndef CIT_H
#define CIT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The release, such as "1.2.0".
const char *cit_version(void);

typedef enum {
    CIT_OK = 0,
    CIT_FAILED = 1,       // the job cannot be done with this data; the message says why
    CIT_BAD_ARGUMENT = 2, // the call itself is wrong
    CIT_NOT_FOUND = 3,    // there is no such file, dataset or run
    CIT_BAD_FILE = 4,     // a photo, weights or a dataset is damaged, or of another kind
    CIT_CANNOT_WRITE = 5, // the disk is full, or may not be written
    CIT_BUSY = 6,         // another job holds the dataset, the run or the folder
    CIT_NO_MEMORY = 7,    // a smaller job may succeed
    CIT_UNSUPPORTED = 8,  // this machine lacks something, such as a GPU or a decoder
    CIT_CANCELLED = 9,
} cit_status;

// The message of this thread's last failure. It lasts until the thread's next call.
const char *cit_last_error(void);

// Frees text or detections that cit returned. NULL is ignored.
void cit_free(void *result);

// Detection

// Any number of threads may use one detector at the same time.
typedef struct cit_detector cit_detector;

typedef struct {
    const char *weights; // a safetensors file; NULL is the built-in starter model
    const char *device;  // "auto", "cpu", "cuda" or "cuda:N"
    double threshold;    // the lowest score that counts; the default is the weights' own
    int threads;         // that each call works with; the default is every core
    int thorough;        // not 0: better boxes, in four times the time
} cit_detector_options;

cit_status cit_detector_open(const cit_detector_options *options, cit_detector **detector);

// No call may be using it. NULL is ignored.
void cit_detector_close(cit_detector *detector);

double cit_detector_threshold(const cit_detector *detector);

// The name of a class, or NULL past the last one. The detector owns it.
const char *cit_detector_class(const cit_detector *detector, int index);

// A pixel's bytes, in the order in which they lie in memory. Alpha is ignored.
typedef enum { CIT_RGB, CIT_BGR, CIT_RGBA, CIT_BGRA, CIT_GREY } cit_pixel_format;

typedef struct {
    const void *pixels; // upright, with the top row first
    int width, height;
    cit_pixel_format format;
    size_t stride; // bytes from one row to the next; 0 if the rows are packed
} cit_image;

// In the picture's pixels, from its top left corner.
typedef struct {
    double xmin, ymin, xmax, ymax;
    double score;
    int class_index;
} cit_box;

// One block of memory, which cit_free() frees.
typedef struct {
    int width, height; // of the upright picture
    int count;
    const cit_box *boxes; // the best first
} cit_detections;

// Both give what `cit-detect` gives. They set `*found` to NULL if they fail.
cit_status cit_detect(cit_detector *detector, const cit_image *image, cit_detections **found);
cit_status cit_detect_file(cit_detector *detector, const char *path, cit_detections **found);

// Datasets

// A dataset runs one job at a time in each process. A second one gets CIT_BUSY.
typedef struct cit_dataset cit_dataset;

// `path` is the database, such as "cit.db". It need not exist until cit_ingest() makes it.
cit_status cit_dataset_open(const char *path, cit_dataset **dataset);

// No job may be running. NULL is ignored.
void cit_dataset_close(cit_dataset *dataset);

// A job calls these from any of its threads, but one at a time. Each may be NULL. Of cit's
// functions, they may call only cit_dataset_cancel().
typedef struct {
    void (*progress)(const char *task, double fraction, void *context); // 1 ends the task
    void (*message)(const char *line, void *context);
    void *context;
} cit_callbacks;

// They are copied, and hold from the next job on. NULL takes them away.
void cit_dataset_set_callbacks(cit_dataset *dataset, const cit_callbacks *callbacks);

// Makes the running job stop at its next safe point, with CIT_CANCELLED. Any thread may call it.
// What was finished is kept, and a training can be resumed.
void cit_dataset_cancel(cit_dataset *dataset);

// Each job below does what the command of its name does.

// Both lists end with NULL. With neither, it brings the known folders up to date.
cit_status cit_ingest(cit_dataset *dataset, const char *const *photos, const char *const *labels);

// How many photos are in a state, such as "labelled", and a part, such as "val". NULL is any.
cit_status cit_count_photos(cit_dataset *dataset, const char *state, const char *part, int *count);

// `json` gets the text of `cit-check --json`.
cit_status cit_check(cit_dataset *dataset, char **json);

cit_status cit_screen(cit_dataset *dataset, int *set_aside);

// `table` is a CSV file of people's values, or NULL.
cit_status cit_tag(cit_dataset *dataset, const char *table);

typedef struct {
    double train, val, test; // in proportion; all 0 keeps the split, or makes it 7:2:1
    const char *from;        // in their place: your own lists, folders or table
    const char *group_by;    // "folder", "none", or a regular expression
    int folds;
    int64_t seed;
    int replace; // not 0: start a new split
} cit_split_options;

cit_status cit_split(cit_dataset *dataset, const cit_split_options *options);

typedef struct {
    const char *name;    // of the run
    const char *model;   // "n" or "s"
    const char *weights; // a file to start from, or "none"
    const char *device;
    double minutes;
    int epochs, size, batch;
    uint64_t seed;
    int resume; // not 0: go on with an unfinished run
} cit_train_options;

// `weights` gets the path of the run's best weights.
cit_status cit_train(cit_dataset *dataset, const cit_train_options *options, char **weights);

typedef struct {
    const char *run;  // the default is the current one
    const char *part; // "train", "val", "test" or "all"
    const char *device;
} cit_score_options;

// From 0 to 1, or NaN where there is nothing to score.
typedef struct {
    int photos;
    int grouped_with_train; // photos, scored or left out, that share a group with train
    double map50, map50_95;
    double threshold, precision, recall;
} cit_scores;

cit_status cit_evaluate(cit_dataset *dataset, const cit_score_options *options, cit_scores *scores);

// `json` gets the text of `cit-report --json`. `by` is a key such as "class", "folder" or a tag's,
// or NULL for --by-occlusion.
cit_status cit_report(cit_dataset *dataset, const cit_score_options *options, const char *by,
                      char **json);

typedef struct {
    const char *weights; // the default is the current run's, or else the starter model
    const char *device;
    const char *out; // a folder for the files; the default is beside the photos
    int next;        // only so many photos, picked at random
} cit_prelabel_options;

// `photos` gets the number of photos that were pre-labelled.
cit_status cit_prelabel(cit_dataset *dataset, const cit_prelabel_options *options, int *photos);

// `format` is "voc", "yolo" or "coco".
cit_status cit_export(cit_dataset *dataset, const char *format, const char *folder);

#ifdef __cplusplus
}
#endif

#endif
