#include "model/detect/photo_job.h"

#include "image/colour.h"
#include "model/detect/seams.h"

PhotoJob *photo_job_new(int index, const SearchRules *rules)
{
    PhotoJob *job = g_new(PhotoJob, 1);
    *job = (PhotoJob){index, {.scale = search_first_scale(rules)}, .search = {.rules = rules}};
    return job;
}

static void clear_shown(PhotoJob *job)
{
    if (job->shown.image.pixels != job->decoded.pixels)
        image_clear(&job->shown.image);
    job->shown.image = (Image){0};
    g_clear_pointer(&job->shown.views, g_array_unref);
}

void photo_job_free(PhotoJob *job)
{
    clear_shown(job);
    image_clear(&job->decoded);
    search_clear(&job->search);
    g_free(job->shown.result.found.items);
    g_free(job);
}

static int decoded_side(const PhotoJob *job)
{
    return MAX(job->decoded.width, job->decoded.height);
}

int photo_job_largest_side(const PhotoJob *job)
{
    return MAX(job->pass.scale.size, decoded_side(job));
}

static bool decode(PhotoJob *job, PhotoSource source)
{
    PhotoResult *result = &job->shown.result;
    PhotoInfo info = {0};
    const bool ok = source.load(source.context, job->index, job->pass.scale.size, &job->decoded,
                                &info, &result->error);
    result->width = info.width;
    result->height = info.height;
    job->search.width = info.width;
    job->search.photo_side = MAX(info.width, info.height);
    job->shown.image = job->decoded;
    return ok;
}

static bool scale_decoded(PhotoJob *job)
{
    const double factor = (double)job->pass.scale.size / decoded_side(job);
    const int width = MAX(1, (int)lround(factor * job->decoded.width));
    const int height = MAX(1, (int)lround(factor * job->decoded.height));
    if (!image_new(&job->shown.image, width, height, &job->shown.result.error))
        return false;
    image_scale(&job->decoded, &job->shown.image);
    return true;
}

void photo_job_begin_pass(PhotoJob *job, PhotoSource source)
{
    job->shown.views = view_candidates_new();
    job->shown.tile = job->pass.scale.tile;
    job->shown.result.ok = job->decoded.pixels ? scale_decoded(job) : decode(job, source);
    // A mirrored pass is the last, so it may spoil the decoded picture.
    if (job->shown.result.ok && job->pass.mirrored)
        image_mirror(&job->shown.image);
}

void photo_job_end_pass(PhotoJob *job)
{
    Search *search = &job->search;
    if (!job->shown.result.ok) {
        job->pass.scale.size = 0;
        return;
    }
    const SearchRules *rules = search->rules;
    search_add(search, job->pass,
               merge_views(job->shown.views, rules->prior.classes, rules->options.purpose));
    clear_shown(job);
    job->pass = search_next_pass(search);
    if (job->pass.scale.size > decoded_side(job))
        image_clear(&job->decoded);
    if (!job->pass.scale.size)
        search_conclude(search, &job->shown.result);
}
