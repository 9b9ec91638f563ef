#include "annotate/prelabel/prelabel_file.h"
#include "annotate/prelabel/steps.h"
#include "base/parallel.h"
#include "db/prelabels.h"
#include "formats/class_name.h"
#include "formats/marker_list.h"
#include "ingest/ingest.h"
#include "model/detect/files.h"

#include <errno.h>
#include <unistd.h>

static void draft_clear(void *pointer)
{
    Draft *draft = pointer;
    g_free(draft->path);
    g_free(draft->file);
    g_free(draft->found.items);
}

GArray *drafts_new(void)
{
    GArray *drafts = g_array_new(FALSE, FALSE, sizeof(Draft));
    g_array_set_clear_func(drafts, draft_clear);
    return drafts;
}

void prelabelling_clear(Prelabelling *job)
{
    g_clear_pointer(&job->drafts, g_array_unref);
    g_clear_pointer(&job->classes, g_strfreev);
    chosen_model_clear(&job->chosen);
    g_clear_pointer(&job->dataset, dataset_free);
    g_clear_pointer(&job->db, db_close);
}

void prelabel_keep_drafts(Prelabelling *job, const GArray *order)
{
    g_autoptr(GArray) all = job->drafts;
    job->drafts = drafts_new();
    for (guint i = 0; i < order->len; i++) {
        Draft *draft = &g_array_index(all, Draft, g_array_index(order, guint, i));
        g_array_append_val(job->drafts, *draft);
        *draft = (Draft){0};
    }
}

static GPtrArray *draft_files(const Prelabelling *job)
{
    GPtrArray *files = g_ptr_array_new();
    for (guint i = 0; i < job->drafts->len; i++)
        g_ptr_array_add(files, (char *)g_array_index(job->drafts, Draft, i).photo->file);
    return files;
}

bool prelabel_detect(Prelabelling *job, Device *device, DetectOptions options, Progress *progress,
                     Error *error)
{
    g_autoptr(GPtrArray) files = draft_files(job);
    g_autoptr(GArray) results =
        detect_files(device, job->chosen.model, files, options, progress, error);
    if (!results)
        return false;
    g_autoptr(GArray) read = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < results->len; i++) {
        DetectedPhoto *result = &g_array_index(results, DetectedPhoto, i);
        Draft *draft = &g_array_index(job->drafts, Draft, i);
        g_free(draft->found.items);
        draft->found = (Detections){g_steal_pointer(&result->found.items), result->found.count};
        prelabel_round_boxes(&draft->found, draft->photo->width, draft->photo->height);
        if (result->ok)
            g_array_append_val(read, i);
    }
    job->set_aside += (int)(results->len - read->len);
    prelabel_keep_drafts(job, read);
    return true;
}

// The class with the most boxes on photos in that state, or NULL.
static const char *commonest_class(const Dataset *dataset, PhotoState state)
{
    const int classes = (int)g_strv_length((char **)dataset->classes);
    g_autofree int *boxes = g_new0(int, classes + 1);
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++)
        for (int i = 0; photo->state == state && i < photo->fruit_count; i++)
            boxes[photo->fruit[i].class_index]++;
    int best = 0;
    for (int i = 1; i < classes; i++)
        best = boxes[i] > boxes[best] ? i : best;
    return boxes[best] ? dataset->classes[best] : NULL;
}

// In the dataset's own spelling, where it has one.
static GStrv class_names(const Prelabelling *job, const char *given)
{
    if (!given && job->chosen.is_starter)
        given = commonest_class(job->dataset, STATE_LABELLED);
    if (!given && job->chosen.is_starter)
        given = commonest_class(job->dataset, STATE_PRELABELLED);
    const char *const *own = model_classes(job->chosen.model);
    GStrv names = g_new0(char *, g_strv_length((char **)own) + 1);
    for (int i = 0; own[i]; i++) {
        const char *name = given ? given : own[i];
        const int known = dataset_class(job->dataset, name);
        names[i] = class_name_tidy(known < 0 ? name : job->dataset->classes[known]);
    }
    return names;
}

// The starter cannot tell a lemon from an orange, so it leaves a pre-label the class that it has.
static void give_classes(Prelabelling *job, const char *given)
{
    job->classes = class_names(job, given);
    const bool keeps = job->chosen.is_starter && !given;
    const int nameless = dataset_class(job->dataset, *model_classes(job->chosen.model));
    for (guint i = 0; i < job->drafts->len; i++) {
        Draft *draft = &g_array_index(job->drafts, Draft, i);
        const int earlier = draft->photo->fruit_count ? draft->photo->fruit->class_index : nameless;
        draft->classes = keeps && earlier != nameless ? &job->dataset->classes[earlier]
                                                      : (const char *const *)job->classes;
    }
}

// The files are looked at once more, since somebody may have been labelling all the while.
static bool write_draft(void *context, int index, Error *error)
{
    const Prelabelling *job = context;
    Draft *draft = &g_array_index(job->drafts, Draft, index);
    const Photo *photo = draft->photo;
    g_autofree char *whole = g_canonicalize_filename(photo->file, NULL);
    g_autoptr(GBytes) text = prelabel_text((PhotoToWrite){.path = whole,
                                                          .width = photo->width,
                                                          .height = photo->height,
                                                          .model = job->chosen.name},
                                           draft->found, draft->classes);
    const bool moves = photo->revision && !g_str_equal(photo->label_path, draft->path);
    g_autofree char *old = moves ? db_file_path(job->db, photo->label_path) : NULL;
    if (prelabel_file_examine(draft->file) == PRELABEL_NOT_OURS ||
        (old && prelabel_file_examine(old) == PRELABEL_NOT_OURS))
        return true;
    if (old && unlink(old) != 0 && errno != ENOENT)
        return fail(error, "%s: cannot remove this earlier pre-label: %s", old, g_strerror(errno));
    draft->written = prelabel_file_write(draft->file, text, &draft->marker, error);
    return draft->written;
}

static void keep_written(Prelabelling *job, Progress *progress)
{
    g_autoptr(GArray) written = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < job->drafts->len; i++)
        if (g_array_index(job->drafts, Draft, i).written)
            g_array_append_val(written, i);
    if (written->len < job->drafts->len)
        progress_note(progress, "Label files that somebody saved meanwhile, left as they are: %u.",
                      job->drafts->len - written->len);
    prelabel_keep_drafts(job, written);
}

static bool store_picks(Prelabelling *job, bool train_only, Error *error)
{
    if (!db_begin(job->db, error))
        return false;
    job->round = db_next_pick_round(job->db);
    for (guint i = 0; i < job->drafts->len; i++)
        db_add_pick(job->db, g_array_index(job->drafts, Draft, i).photo->id, job->round,
                    train_only);
    return db_commit(job->db, error);
}

bool prelabel_save_lists(const Prelabelling *job, bool accepted, Error *error)
{
    g_autoptr(GHashTable) lists = marker_lists_new();
    for (guint i = 0; i < job->drafts->len; i++) {
        const Draft *draft = &g_array_index(job->drafts, Draft, i);
        g_autofree char *folder = g_path_get_dirname(draft->file);
        if (accepted ? access(folder, W_OK) == 0 : draft->written)
            marker_lists_set(lists, draft->file, accepted ? NULL : &draft->marker);
    }
    if (!db_take_turn(job->db, NULL, error))
        return false;
    const bool saved = marker_lists_save(lists, error);
    db_end_turn(job->db);
    return saved;
}

// Goes on after a failure: a pre-label that neither its list nor the dataset knows would pass for a
// person's labels once LabelImg had dropped its marker.
static bool write_drafts(Prelabelling *job, Progress *progress, Error *error)
{
    Error later;
    bool ok = parallel_run(write_draft, job, (int)job->drafts->len, "Writing", progress, error);
    ok &= prelabel_save_lists(job, false, ok ? error : &later);
    ok &= ingest(job->db, &(IngestRequest){0}, &(IngestChanges){0}, progress, ok ? error : &later);
    if (!ok)
        return false;
    keep_written(job, progress);
    return true;
}

// A missed fruit is easily overlooked and must be drawn, while a wrong box is seen and deleted. So
// this favours recall, where a run's threshold has the best F1. The starter's favours it already.
static double recall_threshold(const ModelChoice *choice, const ChosenModel *chosen)
{
    if (choice->has_threshold || chosen->is_starter)
        return chosen->threshold;
    return MAX(chosen->threshold / 2, LEAST_PRELABEL_THRESHOLD);
}

// A person corrects each box, so better ones are worth some minutes of the machine's, but no hours.
static DetectOptions final_options(const Prelabelling *job)
{
    enum { MOST_PHOTOS = 500, MOST_MEGAPIXELS = 1200 };
    double megapixels = 0;
    for (guint i = 0; i < job->drafts->len; i++) {
        const Photo *photo = g_array_index(job->drafts, Draft, i).photo;
        megapixels += 1e-6 * photo->width * photo->height;
    }
    return (DetectOptions){DETECT_FOR_COUNTING, .threshold = job->threshold,
                           .thorough =
                               job->drafts->len <= MOST_PHOTOS && megapixels <= MOST_MEGAPIXELS};
}

// With --subset, most of the work is one pass over all photos.
static double cpu_seconds(const PrelabelRequest *request, const Prelabelling *job)
{
    g_autoptr(GPtrArray) files = draft_files(job);
    if (request->subset != SUBSET_NONE)
        return detect_files_cpu_seconds(job->chosen.model, files, (DetectOptions){0});
    if (request->next)
        g_ptr_array_set_size(files, MIN(request->next, (int)files->len));
    return detect_files_cpu_seconds(job->chosen.model, files, final_options(job));
}

bool prelabel_run(const PrelabelRequest *request, Prelabelling *job, Progress *progress,
                  Error *error)
{
    // A wrong device or model is refused before a dataset is made for it.
    g_autoptr(Device) device = NULL;
    DeviceChoice choice;
    if (!device_parse(request->device, &choice, error))
        return false;
    if (choice.kind != DEVICE_AUTO) {
        device = device_open(request->device, PRECISION_AUTO, progress, error);
        if (!device)
            return false;
    }
    if (!model_choose(request->db_path, &request->model, &job->chosen, progress, error))
        return false;
    job->threshold = recall_threshold(&request->model, &job->chosen);
    g_autoptr(GPtrArray) photos = prelabel_open(request, true, job, progress, error);
    if (!photos || !prelabel_place(request, job, photos, progress, error))
        return false;
    give_classes(job, request->class_name);
    if (job->drafts->len == 0)
        return true;
    if (!device)
        device = device_open_for(cpu_seconds(request, job), NULL, PRECISION_AUTO, progress, error);
    // Picks are detected again, as thoroughly as any other small job.
    if (!device || (request->next && !prelabel_pick(request, job, device, progress, error)) ||
        !prelabel_detect(job, device, final_options(job), progress, error))
        return false;
    // The round comes last: a run that fails before it has picked nothing, and can be repeated.
    if (job->drafts->len == 0)
        return true;
    if (!write_drafts(job, progress, error))
        return false;
    return !request->next || store_picks(job, picks_join_train_only(request), error);
}
