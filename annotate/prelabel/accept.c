// Takes pre-labels, and labels that are in progress, as a person's finished ones.
#include "annotate/prelabel/prelabel_file.h"
#include "annotate/prelabel/steps.h"
#include "base/parallel.h"
#include "db/prelabels.h"
#include "ingest/ingest.h"

#include <unistd.h>

static bool verify_draft(void *drafts, int index, Error *error)
{
    Draft *draft = (Draft *)drafts + index;
    g_autofree char *folder = g_path_get_dirname(draft->file);
    return access(folder, W_OK) != 0 || prelabel_file_verify(draft->file, &draft->written, error);
}

bool prelabel_accept(const PrelabelRequest *request, Prelabelling *job, Progress *progress,
                     Error *error)
{
    g_autoptr(GPtrArray) photos = prelabel_open(request, false, job, progress, error);
    if (!photos)
        return false;
    job->drafts = drafts_new();
    for (guint i = 0; i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        if (photo_awaits_acceptance(photo))
            g_array_append_vals(job->drafts,
                                &(Draft){photo, g_strdup(photo->label_path),
                                         .file = db_file_path(job->db, photo->label_path)},
                                1);
    }
    // Or a new dataset would take a file that LabelImg has saved for a pre-label again. It comes
    // first, so that running the command again completes one that was killed.
    for (guint i = 0; i < job->drafts->len; i++)
        remove_marker_attribute(g_array_index(job->drafts, Draft, i).file);
    if (!prelabel_save_lists(job, true, error))
        return false;
    // cit's own files carry the verdict wherever they go. For others, and in a folder that
    // cannot be written, the dataset keeps it.
    if (!parallel_run(verify_draft, job->drafts->data, (int)job->drafts->len, "Accepting", progress,
                      error) ||
        !db_begin(job->db, error))
        return false;
    for (guint i = 0; i < job->drafts->len; i++) {
        const Draft *draft = &g_array_index(job->drafts, Draft, i);
        if (!draft->written)
            db_accept_prelabel(job->db, draft->photo->id, draft->photo->revision);
    }
    if (!db_commit(job->db, error))
        return false;
    return ingest(job->db, &(IngestRequest){0}, &(IngestChanges){0}, progress, error);
}
