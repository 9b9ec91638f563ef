#include "count/track/inputs.h"

static void input_free(void *item)
{
    CountInput *input = item;
    g_clear_pointer(&input->photos, g_ptr_array_unref);
    g_free(input->path);
    g_free(input);
}

// IMG_9 comes before IMG_10, and letter case does not matter.
static int by_name_and_number(const void *a, const void *b)
{
    g_autofree char *first = g_ascii_strdown(*(char *const *)a, -1);
    g_autofree char *second = g_ascii_strdown(*(char *const *)b, -1);
    return strverscmp(first, second);
}

GPtrArray *count_inputs_of(const GPtrArray *files, bool each_photo)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, (GPtrArray *)files, NULL, NULL);
    g_ptr_array_sort(sorted, by_name_and_number);
    GPtrArray *inputs = g_ptr_array_new_with_free_func(input_free);
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < sorted->len; i++) {
        char *file = sorted->pdata[i];
        const bool is_video = path_is_video(file);
        g_autofree char *path = is_video || each_photo ? g_strdup(file) : g_path_get_dirname(file);
        CountInput *input = g_hash_table_lookup(by_path, path);
        if (!input) {
            input = g_new0(CountInput, 1);
            input->path = g_steal_pointer(&path);
            input->photos = is_video ? NULL : g_ptr_array_new();
            g_hash_table_insert(by_path, input->path, input);
            g_ptr_array_add(inputs, input);
        }
        if (!is_video)
            g_ptr_array_add(input->photos, file);
    }
    return inputs;
}

bool count_input_probe(CountInput *input, double fps, Error *error)
{
    if (input->photos)
        return true;
    input->video.path = input->path;
    if (!video_probe_recording(input->path, &input->video.info, error))
        return false;
    input->video.step = video_step(&input->video.info, fps);
    return true;
}
