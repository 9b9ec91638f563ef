#include "cli/harvest.h"

#include "cli/json.h"

const struct argp HARVEST_PARSER = {0};

struct CountResults {
    bool json;
};

bool count_results_are_saved_in(const char *path)
{
    return g_str_has_suffix(path, ".json");
}

CountResults *count_results_new(const HarvestOptions *options G_GNUC_UNUSED,
                                const CommonOptions *common, const GPtrArray *saved,
                                const GPtrArray *to_count G_GNUC_UNUSED, Error *error)
{
    if (saved->len) {
        error_set(error, ERROR_USAGE, "saved results cannot be read yet");
        return NULL;
    }
    return g_memdup2(&(CountResults){common->json}, sizeof(CountResults));
}

void count_results_free(CountResults *results)
{
    g_free(results);
}

void count_results_add(CountResults *results, Tally *tally)
{
    json_t *by_class = json_object();
    for (int i = 0; tally->classes[i]; i++)
        json_object_set_new(by_class, tally->classes[i], json_integer(tally->by_class[i]));
    if (!results->json)
        printf("%s: %d fruit\n", tally->path, tally_fruit(tally));
    else
        json_print_line(json_pack("{so si si sO}", "path", json_text(tally->path), "frames",
                                  tally->frames, "fruit", tally_fruit(tally), "by_class",
                                  by_class));
    json_decref(by_class);
    tally_free(tally);
}

bool count_results_finish(CountResults *results G_GNUC_UNUSED, Error *error G_GNUC_UNUSED)
{
    return true;
}
