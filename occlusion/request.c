#include "occlusion/request.h"

#include "db/tags.h"

static bool store_thresholds(Db *db, const Settings *stored, const TagRequest *request,
                             Error *error)
{
    if (!tag_request_sets_thresholds(request))
        return true;
    const Settings settings = {
        request->hidden_from ? request->hidden_from : stored->hidden_from,
        request->severe_above ? request->severe_above : stored->severe_above,
        request->severe_fraction ? request->severe_fraction : stored->severe_fraction,
    };
    if (settings.hidden_from > settings.severe_above)
        return fail_usage(error,
                          "a fruit would be hidden from %g%% but severely so above %g%%; "
                          "--hidden-from must not be above --severe-above",
                          100 * settings.hidden_from, 100 * settings.severe_above);
    db_store_settings(db, settings);
    return true;
}

static bool assign(Db *db, const TagAssignment *assignment, const GPtrArray *photos,
                   TagChanges *changes, Error *error)
{
    int fruit = 0;
    for (guint i = 0; i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        fruit += photo->fruit_count;
        value_give(db, &assignment->field, assignment->value, photo, NULL, "--set", changes);
    }
    if (photos->len == 0)
        return fail(error, "no photo fits these paths and filters, so nothing was set; `cit-list` "
                           "shows what the photos have");
    return fruit || assignment->field.kind != FIELD_FRACTION ||
           fail(error,
                "these photos have no boxes to give a fraction to; `cit-prelabel` draws some");
}

static bool store_request(Db *db, const Dataset *dataset, const TagRequest *request,
                          const GPtrArray *picked, TagChanges *changes, Progress *progress,
                          Error *error)
{
    for (guint i = 0; i < request->tables->len; i++)
        if (!given_read_table(db, dataset, request->tables->pdata[i], changes, progress, error))
            return false;
    for (guint i = 0; i < request->assignments->len; i++)
        if (!assign(db, &g_array_index(request->assignments, TagAssignment, i), picked, changes,
                    error))
            return false;
    return store_thresholds(db, &dataset->settings, request, error);
}

bool tag_apply(Db *db, const Dataset *dataset, const TagRequest *request, const GPtrArray *picked,
               TagChanges *changes, Progress *progress, Error *error)
{
    if (!db_begin(db, error))
        return false;
    if (!store_request(db, dataset, request, picked, changes, progress, error)) {
        db_rollback(db);
        return false;
    }
    return db_commit(db, error);
}
