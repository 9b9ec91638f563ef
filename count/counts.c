#include "count/counts.h"

#include "formats/table.h"

// The fruit of one photo, or of several.
typedef struct {
    char *name;
    int photos;  // or frames
    int most;    // fruit in one of them
    int fruit[]; // by class
} Tally;

struct Counts {
    const char *const *classes;
    int class_count;
    GPtrArray *photos, *folders, *videos; // of Tally, as first met
    GHashTable *folder_named;
    Tally *all;
    bool with_frames;
};

// Takes `name`.
static Tally *tally_new(const Counts *counts, char *name)
{
    Tally *tally = g_malloc0(sizeof(Tally) + counts->class_count * sizeof(int));
    tally->name = name;
    return tally;
}

static void tally_free(void *tally)
{
    g_free(((Tally *)tally)->name);
    g_free(tally);
}

static void tally_add(Tally *tally, Detections found)
{
    tally->photos++;
    tally->most = MAX(tally->most, found.count);
    for (int i = 0; i < found.count; i++)
        tally->fruit[found.items[i].class_index]++;
}

Counts *counts_new(const char *const *classes, bool with_frames)
{
    Counts *counts = g_new(Counts, 1);
    *counts = (Counts){classes,
                       (int)g_strv_length((char **)classes),
                       .photos = g_ptr_array_new_with_free_func(tally_free),
                       .folders = g_ptr_array_new_with_free_func(tally_free),
                       .videos = g_ptr_array_new_with_free_func(tally_free),
                       .folder_named = g_hash_table_new(g_str_hash, g_str_equal),
                       .with_frames = with_frames};
    counts->all = tally_new(counts, NULL);
    return counts;
}

void counts_free(Counts *counts)
{
    g_hash_table_unref(counts->folder_named);
    g_ptr_array_unref(counts->photos);
    g_ptr_array_unref(counts->folders);
    g_ptr_array_unref(counts->videos);
    tally_free(counts->all);
    g_free(counts);
}

// The last slash keeps a spreadsheet from reading a folder such as 007 or 3-12 as a number or date.
static char *folder_of(const char *photo)
{
    g_autofree char *folder = g_path_get_dirname(photo);
    return g_build_path("/", folder, "/", NULL);
}

void counts_add(Counts *counts, const char *photo, Detections found)
{
    g_autofree char *name = folder_of(photo);
    Tally *folder = g_hash_table_lookup(counts->folder_named, name);
    if (!folder) {
        folder = tally_new(counts, g_steal_pointer(&name));
        g_ptr_array_add(counts->folders, folder);
        g_hash_table_insert(counts->folder_named, folder->name, folder);
    }
    Tally *own = tally_new(counts, g_strdup(photo));
    g_ptr_array_add(counts->photos, own);
    tally_add(own, found);
    tally_add(folder, found);
    tally_add(counts->all, found);
}

void counts_add_frame(Counts *counts, const char *video, Detections found)
{
    GPtrArray *videos = counts->videos;
    if (!videos->len || !g_str_equal(((Tally *)videos->pdata[videos->len - 1])->name, video))
        g_ptr_array_add(videos, tally_new(counts, g_strdup(video)));
    tally_add(videos->pdata[videos->len - 1], found);
}

int counts_photos(const Counts *counts)
{
    return counts->all->photos;
}

int counts_folders(const Counts *counts)
{
    return (int)counts->folders->len;
}

static int total_of(const Counts *counts, const int *fruit)
{
    int total = 0;
    for (int i = 0; i < counts->class_count; i++)
        total += fruit[i];
    return total;
}

static void add_fruit(Table *table, const Counts *counts, const int *fruit)
{
    for (int i = 0; i < counts->class_count; i++)
        table_number(table, fruit[i], 0);
    if (counts->class_count > 1)
        table_number(table, total_of(counts, fruit), 0);
}

static void add_class_columns(Table *table, const Counts *counts)
{
    for (int i = 0; i < counts->class_count; i++)
        table_column(table, counts->classes[i], ALIGN_RIGHT);
    if (counts->class_count > 1)
        table_column(table, "total", ALIGN_RIGHT);
}

static void fill_by_photo(Table *table, const Counts *counts, bool csv)
{
    table_columns(table, csv ? "photo,folder" : "photo", ALIGN_LEFT);
    add_class_columns(table, counts);
    const bool with_frames = csv && counts->with_frames;
    if (with_frames)
        table_columns(table, "frame,time", ALIGN_RIGHT);
    for (guint i = 0; i < counts->photos->len; i++) {
        const Tally *photo = counts->photos->pdata[i];
        g_autofree char *folder = folder_of(photo->name);
        table_text(table, photo->name);
        if (csv)
            table_text(table, folder);
        add_fruit(table, counts, photo->fruit);
        for (int empty = 0; with_frames && empty < 2; empty++)
            table_text(table, NULL);
    }
    if (!csv && counts->photos->len > 1) {
        table_gap(table);
        table_format(table, "all %d photos", counts->all->photos);
        add_fruit(table, counts, counts->all->fruit);
    }
}

static void add_folder(Table *table, const Counts *counts, const Tally *folder)
{
    table_number(table, folder->photos, 0);
    add_fruit(table, counts, folder->fruit);
    table_number(table, (double)total_of(counts, folder->fruit) / folder->photos, 1);
}

static void fill_by_folder(Table *table, const Counts *counts, bool csv)
{
    table_column(table, "folder", ALIGN_LEFT);
    table_column(table, "photos", ALIGN_RIGHT);
    add_class_columns(table, counts);
    table_column(table, "per photo", ALIGN_RIGHT);
    for (guint i = 0; i < counts->folders->len; i++) {
        const Tally *folder = counts->folders->pdata[i];
        table_text(table, folder->name);
        add_folder(table, counts, folder);
    }
    if (!csv && counts->folders->len > 1) {
        table_gap(table);
        table_format(table, "all %d folders", counts_folders(counts));
        add_folder(table, counts, counts->all);
    }
}

static void add_class(Table *table, const Counts *counts, const char *name, int fruit)
{
    table_text(table, name);
    table_number(table, fruit, 0);
    table_number(table, (double)fruit / counts->all->photos, 1);
}

static void fill_by_class(Table *table, const Counts *counts, bool csv)
{
    table_column(table, "class", ALIGN_LEFT);
    table_columns(table, "fruit,per photo", ALIGN_RIGHT);
    for (int i = 0; i < counts->class_count; i++)
        add_class(table, counts, counts->classes[i], counts->all->fruit[i]);
    if (!csv && counts->class_count > 1) {
        table_gap(table);
        add_class(table, counts, "all classes", total_of(counts, counts->all->fruit));
    }
}

static void print(const Counts *counts, CountsBy by, bool csv, FILE *to)
{
    static void (*const fill[])(Table *, const Counts *, bool) = {
        [COUNTS_BY_PHOTO] = fill_by_photo,
        [COUNTS_BY_FOLDER] = fill_by_folder,
        [COUNTS_BY_CLASS] = fill_by_class,
    };
    g_autoptr(Table) table = table_new();
    fill[by](table, counts, csv);
    (csv ? table_print_csv : table_print)(table, to);
}

void counts_print(const Counts *counts, CountsBy by, FILE *to)
{
    print(counts, by, false, to);
}

void counts_print_videos(const Counts *counts, FILE *to)
{
    g_autoptr(Table) table = table_new();
    table_column(table, "video", ALIGN_LEFT);
    table_column(table, "frames", ALIGN_RIGHT);
    for (int i = 0; i < counts->class_count; i++) {
        g_autofree char *title = g_strconcat(counts->classes[i], " per frame", NULL);
        table_column(table, title, ALIGN_RIGHT);
    }
    table_column(table, "most in a frame", ALIGN_RIGHT);
    for (guint n = 0; n < counts->videos->len; n++) {
        const Tally *video = counts->videos->pdata[n];
        table_text(table, video->name);
        table_number(table, video->photos, 0);
        for (int i = 0; i < counts->class_count; i++)
            table_number(table, (double)video->fruit[i] / video->photos, 1);
        table_number(table, video->most, 0);
    }
    table_print(table, to);
}

void counts_print_csv(const Counts *counts, CountsBy by, FILE *to)
{
    print(counts, by, true, to);
}

void counts_print_frame_csv(const Counts *counts, const char *video, int frame, double time,
                            Detections found, FILE *to)
{
    g_autofree Tally *tally = tally_new(counts, NULL);
    tally_add(tally, found);
    // A table of titles alone is one line, with its texts made safe.
    g_autoptr(Table) line = table_new();
    g_autofree char *folder = folder_of(video);
    table_column(line, video, ALIGN_LEFT);
    table_column(line, folder, ALIGN_LEFT);
    g_autoptr(GString) numbers = g_string_new(NULL);
    for (int i = 0; i < counts->class_count; i++)
        g_string_append_printf(numbers, "%d,", tally->fruit[i]);
    if (counts->class_count > 1)
        g_string_append_printf(numbers, "%d,", found.count);
    g_string_append_printf(numbers, "%d,%.3f", frame, time);
    table_columns(line, numbers->str, ALIGN_RIGHT);
    table_print_csv(line, to);
}
