// The jobs that fill, check, split and export a dataset.
#include "api/dataset.h"

#include "annotate/prelabel/prelabel.h"
#include "dataset/check/check.h"
#include "dataset/export/export.h"
#include "dataset/screen/screen.h"
#include "dataset/tag.h"
#include "ingest/ingest.h"
#include "split/split.h"

static bool run_ingest(Job *job, const IngestRequest *request)
{
    job->db = ingest_open(job->path, request, &job->error);
    IngestChanges changes;
    if (!job->db || !ingest(job->db, request, &changes, &job->progress, &job->error))
        return false;
    g_autofree char *what = ingest_describe(&changes);
    if (what)
        progress_note(&job->progress, "%s.", what);
    return true;
}

cit_status cit_ingest(cit_dataset *dataset, const char *const *photos, const char *const *labels)
{
    const IngestRequest request = {.photos = photos, .labels = labels, .saves_frames = true};
    Job job;
    const bool ok = job_begin(&job, dataset) && run_ingest(&job, &request);
    return job_end(&job, ok);
}

// A filter's bit for the word, or none for NULL.
static bool choose_bit(Job *job, const char *word, const char *const *names, unsigned *bits)
{
    const int index = word ? job_choice(job, word, names) : -1;
    *bits = index < 0 ? 0 : 1U << index;
    return !word || index >= 0;
}

static bool count_photos(Job *job, const char *state, const char *part, int *count)
{
    PhotoFilter filter = {0};
    if (!choose_bit(job, state, STATE_NAMES, &filter.states) ||
        !choose_bit(job, part, PART_NAMES, &filter.parts))
        return false;
    g_autoptr(Split) split =
        job_load(job, LOAD_PHOTOS) ? split_load(job->dataset, 0, &job->error) : NULL;
    g_autoptr(GPtrArray) photos = split ? photo_filter_apply(&filter, split, &job->error) : NULL;
    if (photos && count)
        *count = (int)photos->len;
    return photos != NULL;
}

cit_status cit_count_photos(cit_dataset *dataset, const char *state, const char *part, int *count)
{
    Job job;
    const bool ok = job_begin(&job, dataset) && count_photos(&job, state, part, count);
    return job_end(&job, ok);
}

static bool run_check(Job *job, char **json)
{
    g_auto(Findings) findings = {0};
    if (!job_load(job, LOAD_LABELS) ||
        !check_dataset(job->db, job->dataset, &findings, &job->error))
        return false;
    if (json)
        *json = json_line(findings_json(&findings));
    return true;
}

cit_status cit_check(cit_dataset *dataset, char **json)
{
    Job job;
    const bool ok = job_begin(&job, dataset) && run_check(&job, json);
    return job_end(&job, ok);
}

static bool run_screen(Job *job, int *set_aside)
{
    g_autoptr(GPtrArray) everywhere = g_ptr_array_new();
    const ScreenRequest request = {
        .paths = everywhere, .sharpness = NAN, .highlights = NAN, .blown = NAN};
    g_auto(ScreenOutcome) outcome = {0};
    if (!job_open(job) || !screen_run(job->db, &request, &outcome, &job->progress, &job->error))
        return false;
    if (set_aside)
        *set_aside = (int)outcome.exclusions->len;
    return true;
}

cit_status cit_screen(cit_dataset *dataset, int *set_aside)
{
    Job job;
    const bool ok = job_begin(&job, dataset) && run_screen(&job, set_aside);
    return job_end(&job, ok);
}

static bool run_tag(Job *job, const char *table)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new(), everywhere = g_ptr_array_new();
    g_autoptr(GArray) assignments = g_array_new(FALSE, FALSE, sizeof(TagAssignment));
    if (table)
        g_ptr_array_add(tables, (char *)table);
    const TagRequest request = {.tables = tables, .assignments = assignments};
    const PhotoChoice choice = {.paths = everywhere};
    g_auto(TagOutcome) outcome = {0};
    return job_open(job) &&
           tag_run(job->db, &request, &choice, &outcome, &job->progress, &job->error);
}

cit_status cit_tag(cit_dataset *dataset, const char *table)
{
    Job job;
    const bool ok = job_begin(&job, dataset) && run_tag(&job, table);
    return job_end(&job, ok);
}

static bool run_split(Job *job, const cit_split_options *options)
{
    const SplitRequest request = {.method = options->from ? SPLIT_FROM_USER : SPLIT_BY_RATIO,
                                  .sizes = {options->train, options->val, options->test},
                                  .from = options->from,
                                  .group_by = options->group_by,
                                  .folds = options->folds,
                                  .has_seed = options->seed != 0,
                                  .seed = options->seed,
                                  .replace = options->replace};
    if (!split_check(&request, &job->error) || !job_load(job, LOAD_LABELLED_SUBSETS))
        return false;
    g_auto(SplitOutcome) outcome = {0};
    return split_run(job->dataset, &request, &outcome, &job->progress, &job->error);
}

cit_status cit_split(cit_dataset *dataset, const cit_split_options *options)
{
    static const cit_split_options defaults;
    Job job;
    const bool ok = job_begin(&job, dataset) && run_split(&job, options ? options : &defaults);
    return job_end(&job, ok);
}

static bool run_prelabel(Job *job, const cit_prelabel_options *options, int *photos)
{
    if (options->next < 0)
        return fail_usage(&job->error, "`next` is a number of photos, not %d", options->next);
    g_autoptr(GPtrArray) everywhere = g_ptr_array_new();
    const PrelabelRequest request = {.db_path = job->path,
                                     .paths = everywhere,
                                     .out = options->out,
                                     .model.weights = options->weights,
                                     .device = options->device,
                                     .next = options->next,
                                     .subset = SUBSET_NONE};
    g_auto(Prelabelling) outcome = {0};
    if (!prelabel_run(&request, &outcome, &job->progress, &job->error))
        return false;
    if (photos)
        *photos = (int)outcome.drafts->len;
    return true;
}

cit_status cit_prelabel(cit_dataset *dataset, const cit_prelabel_options *options, int *photos)
{
    static const cit_prelabel_options defaults;
    Job job;
    const bool ok =
        job_begin(&job, dataset) && run_prelabel(&job, options ? options : &defaults, photos);
    return job_end(&job, ok);
}

static bool run_export(Job *job, const char *format, const char *folder)
{
    static const char *const formats[] = {
        [EXPORT_VOC] = "voc", [EXPORT_YOLO] = "yolo", [EXPORT_COCO] = "coco", NULL};
    if (!folder || !*folder)
        return fail_usage(&job->error, "cit_export needs a folder");
    const int chosen = job_choice(job, format, formats);
    if (chosen < 0 || !job_open(job))
        return false;
    const ExportRequest request = {.format = chosen, .folder = folder};
    return export_dataset(job->db, &request, &(ExportSummary){0}, &job->progress, &job->error);
}

cit_status cit_export(cit_dataset *dataset, const char *format, const char *folder)
{
    Job job;
    const bool ok = job_begin(&job, dataset) && run_export(&job, format, folder);
    return job_end(&job, ok);
}
