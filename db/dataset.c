// Loads the snapshot in a few queries, each of which reads one table from end to end.
#include "db/dataset.h"

#include "base/paths.h"
#include "db/sql.h"
#include "formats/class_name.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

const char *const STATE_NAMES[] = {"labelled", "in-progress", "prelabelled", "unlabelled",
                                   "broken",   "excluded",    "missing",     NULL};
const char *const SUBSET_NAMES[] = {
    "clear", "occlusion", "severe-occlusion", "overlap", "severe-overlap", "unknown",
    "empty", NULL};
const char *const PART_NAMES[] = {"train", "val", "test", NULL};
const char *const SHARE_NAMES[] = {"occlusion", "overlap", "behind", NULL};

// All that people have said of one fruit.
typedef struct {
    double shares[SHARE_KINDS];
    uint8_t flags[SHARE_KINDS];
} Given;

// The tables' keys are ids.
typedef struct DatasetStore {
    GStringChunk *strings;
    GHashTable *photos, *class_indices, *given;
    GArray *fruit;
} Store;

static void *key_of(int64_t id)
{
    return GSIZE_TO_POINTER(id); // NOLINT(performance-no-int-to-ptr)
}

static const char *keep(Dataset *dataset, const char *text)
{
    return text ? g_string_chunk_insert(dataset->store->strings, text) : NULL;
}

static const char *keep_once(Dataset *dataset, const char *text)
{
    return text ? g_string_chunk_insert_const(dataset->store->strings, text) : NULL;
}

Photo *dataset_photo(const Dataset *dataset, int64_t id)
{
    return g_hash_table_lookup(dataset->store->photos, key_of(id));
}

static void load_settings(Db *db, Dataset *dataset)
{
    dataset->settings = (Settings){.hidden_from = 0.1, .severe_above = 0.6, .severe_fraction = 0.3};
    static const char *const names[] = {"hidden_from", "severe_above", "severe_fraction", NULL};
    double *fields[] = {&dataset->settings.hidden_from, &dataset->settings.severe_above,
                        &dataset->settings.severe_fraction};
    for (Row *row = db_query(db, "SELECT name, value FROM settings"); db_next(db, row);) {
        const int index = row_choice(row, 0, names);
        if (index >= 0)
            *fields[index] = row_real(row, 1);
    }
}

static Photo photo_from_row(Db *db, Dataset *dataset, Row *row)
{
    g_autofree char *file = db_file_path(db, row_text(row, 1));
    Photo photo = {
        .id = row_int(row, 0),
        .path = keep(dataset, row_text(row, 1)),
        .file = keep(dataset, file),
        .state = row_choice(row, 2, STATE_NAMES),
        .reason = keep(dataset, row_text(row, 3)),
        .revision = row_int(row, 4),
        .label_path = keep(dataset, row_text(row, 5)),
        .verified = row_int(row, 6),
        .in_progress = row_int(row, 21),
        .hash = (uint64_t)row_int(row, 7),
        .width = (int)row_int(row, 8),
        .height = (int)row_int(row, 9),
        .orientation = (int)row_int(row, 10),
        .taken_ms = row_int(row, 11),
        .model = keep_once(dataset, row_text(row, 17)),
        .from_prelabel = row_int(row, 18),
        .pick_round = (int)row_int(row, 19),
        .train_only = row_int(row, 20),
        .given_subset = SUBSET_NONE,
        .subset = SUBSET_NONE,
        .part = PART_NONE,
    };
    if (sqlite3_column_bytes(row, 16) == sizeof photo.signature) {
        photo.quality =
            (Quality){row_real(row, 12), row_real(row, 13), row_real(row, 14), row_real(row, 15)};
        memcpy(&photo.signature, sqlite3_column_blob(row, 16), sizeof photo.signature);
    }
    return photo;
}

static int by_path(const void *left, const void *right)
{
    const Photo *a = left, *b = right;
    const int order = strcmp(a->path, b->path);
    return order ? order : (a->id > b->id) - (a->id < b->id);
}

static void load_photos(Db *db, Dataset *dataset)
{
    GArray *photos = g_array_new(FALSE, FALSE, sizeof(Photo));
    for (Row *row = db_query(
             db, "SELECT p.id, p.path, state, reason, revision_id, label_path,"
                 " verified OR source = 'accept', hash,"
                 " width, height, orientation, taken_ms, sharpness, shadows, highlights, blown,"
                 " signature, model, from_prelabel, round, uncertain OR hash IN"
                 " (SELECT picture_hash FROM picks JOIN photos ON id = photo_id WHERE uncertain),"
                 " in_progress"
                 " FROM photos p JOIN photo_states s ON s.photo_id = p.id"
                 " LEFT JOIN picks ON picks.photo_id = p.id"
                 " LEFT JOIN pictures ON hash = p.picture_hash"
                 " LEFT JOIN revisions r ON r.id = revision_id");
         db_next(db, row);) {
        const Photo photo = photo_from_row(db, dataset, row);
        g_array_append_val(photos, photo);
    }
    g_array_sort(photos, by_path);
    dataset->photo_count = (int)photos->len;
    dataset->photos = (Photo *)g_array_free(photos, FALSE);
    for (int i = 0; i < dataset->photo_count; i++)
        g_hash_table_insert(dataset->store->photos, key_of(dataset->photos[i].id),
                            &dataset->photos[i]);
}

static Given *given_of(Store *store, int64_t fruit_id)
{
    Given *given = g_hash_table_lookup(store->given, key_of(fruit_id));
    if (!given) {
        given = g_memdup2(&(Given){.shares = {NAN, NAN, NAN}}, sizeof(Given));
        g_hash_table_insert(store->given, key_of(fruit_id), given);
    }
    return given;
}

// Rows are read in the order they were added, so the last word stands.
static void load_given_shares(Db *db, Store *store)
{
    for (Row *row = db_query(db, "SELECT fruit_id, kind, share FROM given_shares ORDER BY id");
         db_next(db, row);)
        given_of(store, row_int(row, 0))->shares[row_choice(row, 1, SHARE_NAMES)] =
            row_real(row, 2);
    for (Row *row = db_query(db, "SELECT fruit_id, kind, coalesce(yes + 1, 0) FROM given_flags"
                                 " ORDER BY id");
         db_next(db, row);)
        given_of(store, row_int(row, 0))->flags[row_choice(row, 1, SHARE_NAMES)] =
            (uint8_t)row_int(row, 2);
}

// Appends a revision's fruit. Each class_index holds the class's id, until index_classes.
static void load_fruit(Db *db, const Store *store, int64_t revision, bool estimated, GArray *all)
{
    const guint first = all->len;
    for (Row *row = db_query(db,
                             "SELECT fruit_id, class_id, xmin, ymin, xmax, ymax, difficult"
                             " FROM boxes WHERE revision_id = ? ORDER BY position",
                             sql_int(revision));
         db_next(db, row);) {
        Fruit fruit = {
            .id = row_int(row, 0),
            .class_index = (int)row_int(row, 1),
            .box = {sqlite3_column_double(row, 2), sqlite3_column_double(row, 3),
                    sqlite3_column_double(row, 4), sqlite3_column_double(row, 5)},
            .difficult = row_int(row, 6),
            .given = {NAN, NAN, NAN},
            .estimated = {NAN, NAN, NAN},
        };
        const Given *given = g_hash_table_lookup(store->given, key_of(fruit.id));
        if (given) {
            memcpy(fruit.given, given->shares, sizeof fruit.given);
            memcpy(fruit.flags, given->flags, sizeof fruit.flags);
        }
        g_array_append_val(all, fruit);
    }
    if (!estimated)
        return;
    for (Row *row = db_query(db,
                             "SELECT occlusion, overlap, behind, position FROM estimates"
                             " WHERE revision_id = ?",
                             sql_int(revision));
         db_next(db, row);) {
        const uint64_t index = first + (uint64_t)row_int(row, SHARE_KINDS);
        for (int kind = 0; kind < SHARE_KINDS && index < all->len; kind++)
            g_array_index(all, Fruit, index).estimated[kind] = row_real(row, kind);
    }
}

static void index_classes(const Store *store, GArray *all)
{
    for (guint i = 0; i < all->len; i++) {
        int *class = &g_array_index(all, Fruit, i).class_index;
        *class = GPOINTER_TO_INT(g_hash_table_lookup(store->class_indices, key_of(*class)));
    }
}

static void load_all_fruit(Db *db, Dataset *dataset)
{
    Store *store = dataset->store;
    load_given_shares(db, store);
    const bool estimated = db_run(db, "SELECT EXISTS (SELECT * FROM estimates)");
    for (Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count; photo++) {
        const guint first = store->fruit->len;
        if (photo->revision)
            load_fruit(db, store, photo->revision, estimated, store->fruit);
        photo->fruit_count = (int)(store->fruit->len - first);
    }
    Fruit *next = (Fruit *)store->fruit->data;
    for (int i = 0; i < dataset->photo_count; next += dataset->photos[i++].fruit_count)
        dataset->photos[i].fruit = next;

    for (Row *row = db_query(db, "SELECT id, kind, estimator FROM photos"
                                 " JOIN estimators USING (revision_id)");
         db_next(db, row);)
        dataset_photo(dataset, row_int(row, 0))->estimators[row_choice(row, 1, SHARE_NAMES)] =
            keep_once(dataset, row_text(row, 2));
}

static void load_classes(Db *db, Dataset *dataset)
{
    g_autoptr(GHashTable) in_use = g_hash_table_new(NULL, NULL);
    for (Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count; photo++)
        for (int i = 0; i < photo->fruit_count && photo->state == STATE_LABELLED; i++)
            g_hash_table_add(in_use, key_of(photo->fruit[i].class_index));
    dataset->class_count = (int)g_hash_table_size(in_use);
    dataset->classes = g_new0(const char *, db_run(db, "SELECT count(*) FROM classes") + 1);

    int next_in_use = 0, next_other = dataset->class_count;
    for (Row *row = db_query(db, "SELECT id, name FROM classes ORDER BY key"); db_next(db, row);) {
        void *id = key_of(row_int(row, 0));
        const int index = g_hash_table_contains(in_use, id) ? next_in_use++ : next_other++;
        dataset->classes[index] = keep(dataset, row_text(row, 1));
        g_hash_table_insert(dataset->store->class_indices, id, key_of(index));
    }
    index_classes(dataset->store, dataset->store->fruit);
}

static Tag *find_tag(const Photo *photo, const char *key)
{
    for (int i = 0; i < photo->tag_count; i++)
        if (g_ascii_strcasecmp(photo->tags[i].key, key) == 0)
            return &photo->tags[i];
    return NULL;
}

const char *photo_tag(const Photo *photo, const char *key)
{
    const Tag *tag = find_tag(photo, key);
    return tag ? tag->value : NULL;
}

static void set_tag(Dataset *dataset, Photo *photo, const char *key, const char *value)
{
    Tag *tag = find_tag(photo, key);
    if (tag)
        *tag = photo->tags[--photo->tag_count];
    if (!value)
        return;
    photo->tags = g_renew(Tag, photo->tags, photo->tag_count + 1);
    photo->tags[photo->tag_count++] = (Tag){keep_once(dataset, key), keep_once(dataset, value)};
}

static void add_automatic_tags(Dataset *dataset, Photo *photo)
{
    g_autofree char *folder = g_path_get_dirname(photo->path);
    char date[32] = "", hour[8] = "", picked[16] = "";
    struct tm fields;
    if (photo->taken_ms && gmtime_r(&(time_t){photo->taken_ms / 1000}, &fields)) {
        strftime(date, sizeof date, "%F", &fields);
        strftime(hour, sizeof hour, "%H", &fields);
    }
    if (photo->pick_round)
        g_snprintf(picked, sizeof picked, "%d", photo->pick_round);
    const Tag tags[] = {{"folder", folder}, {"date", date}, {"hour", hour}, {"picked", picked}};
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++)
        if (*tags[i].value && !find_tag(photo, tags[i].key))
            set_tag(dataset, photo, tags[i].key, tags[i].value);
}

static void load_tags(Db *db, Dataset *dataset)
{
    for (Row *row = db_query(db, "SELECT photo_id, key, value FROM given_tags ORDER BY id");
         db_next(db, row);)
        set_tag(dataset, dataset_photo(dataset, row_int(row, 0)), row_text(row, 1),
                row_text(row, 2));
    for (int i = 0; i < dataset->photo_count; i++)
        add_automatic_tags(dataset, &dataset->photos[i]);
    for (Row *row = db_query(db, "SELECT photo_id, subset FROM given_subsets ORDER BY id");
         db_next(db, row);) {
        Photo *photo = dataset_photo(dataset, row_int(row, 0));
        photo->given_subset = photo->subset = row_choice(row, 1, SUBSET_NAMES);
    }
}

static void load_split(Db *db, Dataset *dataset, int64_t split)
{
    dataset->split = split;
    for (Row *row = db_query(db,
                             "SELECT photo_id, part, fold, group_id FROM placements"
                             " WHERE split_id = ?",
                             sql_int(dataset->split));
         db_next(db, row);) {
        Photo *photo = dataset_photo(dataset, row_int(row, 0));
        if (!photo) // newer than the snapshot
            continue;
        photo->part = row_choice(row, 1, PART_NAMES);
        photo->fold = (int)row_int(row, 2);
        photo->group = row_int(row, 3);
    }
    for (Row *row =
             db_query(db, "SELECT photo_id FROM left_out WHERE split_id = ? AND reason = 'cut'",
                      sql_int(dataset->split));
         db_next(db, row);) {
        Photo *photo = dataset_photo(dataset, row_int(row, 0));
        if (photo)
            photo->at_cut = true;
    }
}

static Dataset *load(Db *db, bool with_fruit, Error *error)
{
    g_autoptr(Dataset) dataset = g_new0(Dataset, 1);
    dataset->db = db;
    dataset->store = g_new(Store, 1);
    *dataset->store = (Store){
        .strings = g_string_chunk_new(1 << 16),
        .photos = g_hash_table_new(NULL, NULL),
        .class_indices = g_hash_table_new(NULL, NULL),
        .given = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .fruit = g_array_sized_new(FALSE, FALSE, sizeof(Fruit), 1),
    };
    db_begin_reading(db);
    load_settings(db, dataset);
    load_photos(db, dataset);
    if (with_fruit)
        load_all_fruit(db, dataset);
    load_classes(db, dataset);
    load_tags(db, dataset);
    load_split(db, dataset, db_run(db, "SELECT max(id) FROM splits"));
    return db_commit(db, error) ? g_steal_pointer(&dataset) : NULL;
}

Dataset *dataset_load(Db *db, Error *error)
{
    return load(db, true, error);
}

Dataset *dataset_load_photos(Db *db, Error *error)
{
    return load(db, false, error);
}

GArray *dataset_load_revision(Db *db, const Dataset *dataset, int64_t revision, Error *error)
{
    g_autoptr(GArray) fruit = g_array_new(FALSE, FALSE, sizeof(Fruit));
    load_fruit(db, dataset->store, revision, true, fruit);
    index_classes(dataset->store, fruit);
    return db_ok(db, error) ? g_steal_pointer(&fruit) : NULL;
}

void dataset_drop_split(Dataset *dataset)
{
    dataset->split = 0;
    for (Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count; photo++) {
        photo->part = PART_NONE;
        photo->group = photo->fold = 0;
        photo->at_cut = false;
    }
}

bool dataset_use_split(Db *db, Dataset *dataset, int64_t split, Error *error)
{
    dataset_drop_split(dataset);
    load_split(db, dataset, split);
    return db_ok(db, error);
}

bool dataset_use_fold(Dataset *dataset, int fold)
{
    bool exists = false;
    for (Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count; photo++) {
        if (photo->fold)
            photo->part = photo->fold != fold ? PART_TRAIN
                          : photo->train_only ? PART_NONE
                                              : PART_VAL;
        exists |= photo->fold == fold;
    }
    return exists;
}

int dataset_class(const Dataset *dataset, const char *name)
{
    g_autofree char *wanted = class_name_key(name);
    for (int i = 0; dataset->classes[i]; i++) {
        g_autofree char *key = class_name_key(dataset->classes[i]);
        if (g_str_equal(key, wanted))
            return i;
    }
    return -1;
}

void dataset_free(Dataset *dataset)
{
    if (!dataset)
        return;
    for (int i = 0; i < dataset->photo_count; i++)
        g_free(dataset->photos[i].tags);
    g_string_chunk_free(dataset->store->strings);
    g_hash_table_unref(dataset->store->photos);
    g_hash_table_unref(dataset->store->class_indices);
    g_hash_table_unref(dataset->store->given);
    g_array_unref(dataset->store->fruit);
    g_free(dataset->store);
    g_free(dataset->photos);
    g_free(dataset->classes);
    g_free(dataset);
}
