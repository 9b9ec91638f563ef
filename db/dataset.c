// Loads the snapshot in a few queries, each of which reads one table from end to end.
#include "db/dataset_loading.h"

#include "base/paths.h"
#include "db/revisions.h"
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
const char *const FRACTION_NAMES[] = {"occlusion", "overlap", "behind", NULL};

// All that people have said of one fruit.
typedef struct {
    double fractions[FRACTION_KINDS];
    uint8_t flags[FRACTION_KINDS];
} Given;

// The tables' keys are ids.
typedef struct DatasetStore {
    int64_t first_id, last_id; // of the photos to load
    Photo *photos;
    const char **classes;
    GStringChunk *strings;
    GHashTable *by_id, *class_indices, *given;
    GArray *fruit, *ignored;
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

const Photo *dataset_photo(const Dataset *dataset, int64_t id)
{
    // A view of the dataset shares the store, and has its own copies of the photos.
    const Photo *stored = g_hash_table_lookup(dataset->store->by_id, key_of(id));
    return stored ? dataset->photos + (stored - dataset->store->photos) : NULL;
}

static Photo *photo_with_id(const Store *store, int64_t id)
{
    return g_hash_table_lookup(store->by_id, key_of(id));
}

Photo *loading_photos(Dataset *dataset)
{
    return dataset->store->photos;
}

Fruit *loading_fruit(Photo *photo)
{
    return (Fruit *)photo->fruit;
}

int photo_targets(const Photo *photo)
{
    int count = 0;
    for (int i = 0; i < photo->fruit_count; i++)
        count += !photo->fruit[i].difficult;
    return count;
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

// Of load_photos' query.
enum {
    COLUMN_ID,
    COLUMN_PATH,
    COLUMN_STATE,
    COLUMN_REASON,
    COLUMN_REVISION,
    COLUMN_LABEL_PATH,
    COLUMN_VERIFIED,
    COLUMN_HASH,
    COLUMN_WIDTH,
    COLUMN_HEIGHT,
    COLUMN_ORIENTATION,
    COLUMN_TAKEN,
    COLUMN_SHARPNESS,
    COLUMN_SHADOWS,
    COLUMN_HIGHLIGHTS,
    COLUMN_BLOWN,
    COLUMN_SIGNATURE,
    COLUMN_MODEL,
    COLUMN_FROM_PRELABEL,
    COLUMN_ROUND,
    COLUMN_TRAIN_ONLY,
    COLUMN_IN_PROGRESS
};

static Photo photo_from_row(Db *db, Dataset *dataset, Row *row)
{
    g_autofree char *file = db_file_path(db, row_text(row, COLUMN_PATH));
    Photo photo = {
        .id = row_int(row, COLUMN_ID),
        .path = keep(dataset, row_text(row, COLUMN_PATH)),
        .file = keep(dataset, file),
        .state = row_choice(row, COLUMN_STATE, STATE_NAMES),
        .reason = keep(dataset, row_text(row, COLUMN_REASON)),
        .revision = row_int(row, COLUMN_REVISION),
        .label_path = keep(dataset, row_text(row, COLUMN_LABEL_PATH)),
        .verified = row_int(row, COLUMN_VERIFIED),
        .in_progress = row_int(row, COLUMN_IN_PROGRESS),
        .hash = (uint64_t)row_int(row, COLUMN_HASH),
        .width = (int)row_int(row, COLUMN_WIDTH),
        .height = (int)row_int(row, COLUMN_HEIGHT),
        .orientation = (int)row_int(row, COLUMN_ORIENTATION),
        .taken_ms = row_int(row, COLUMN_TAKEN),
        .model = keep_once(dataset, row_text(row, COLUMN_MODEL)),
        .from_prelabel = row_int(row, COLUMN_FROM_PRELABEL),
        .pick_round = (int)row_int(row, COLUMN_ROUND),
        .train_only = row_int(row, COLUMN_TRAIN_ONLY),
        .given_subset = SUBSET_NONE,
        .subset = SUBSET_NONE,
    };
    if (sqlite3_column_bytes(row, COLUMN_SIGNATURE) == sizeof photo.signature) {
        photo.quality = (Quality){row_real(row, COLUMN_SHARPNESS), row_real(row, COLUMN_SHADOWS),
                                  row_real(row, COLUMN_HIGHLIGHTS), row_real(row, COLUMN_BLOWN)};
        memcpy(&photo.signature, sqlite3_column_blob(row, COLUMN_SIGNATURE),
               sizeof photo.signature);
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
    Store *store = dataset->store;
    GArray *photos = g_array_new(FALSE, FALSE, sizeof(Photo));
    for (Row *row = db_query(
             db,
             "SELECT p.id, p.path, state, reason, revision_id, label_path,"
             " verified OR source = 'accept', hash,"
             " width, height, orientation, taken_ms, sharpness, shadows, highlights, blown,"
             " signature, model, from_prelabel, round, uncertain OR hash IN"
             " (SELECT picture_hash FROM picks JOIN photos ON id = photo_id WHERE uncertain),"
             " in_progress"
             " FROM photos p JOIN photo_states s ON s.photo_id = p.id"
             " LEFT JOIN picks ON picks.photo_id = p.id"
             " LEFT JOIN pictures ON hash = p.picture_hash"
             " LEFT JOIN revisions r ON r.id = revision_id WHERE p.id BETWEEN ? AND ?",
             sql_int(store->first_id), sql_int(store->last_id));
         db_next(db, row);) {
        const Photo photo = photo_from_row(db, dataset, row);
        g_array_append_val(photos, photo);
    }
    g_array_sort(photos, by_path);
    dataset->photo_count = (int)photos->len;
    dataset->photos = store->photos = (Photo *)g_array_free(photos, FALSE);
    for (int i = 0; i < dataset->photo_count; i++)
        g_hash_table_insert(store->by_id, key_of(store->photos[i].id), &store->photos[i]);
}

static Given *given_of(Store *store, int64_t fruit_id)
{
    Given *given = g_hash_table_lookup(store->given, key_of(fruit_id));
    if (!given) {
        given = g_memdup2(&(Given){.fractions = {NAN, NAN, NAN}}, sizeof(Given));
        g_hash_table_insert(store->given, key_of(fruit_id), given);
    }
    return given;
}

// Rows are read in the order they were added, so the last word stands.
static void load_given_fractions(Db *db, Store *store, int64_t first_fruit, int64_t last_fruit)
{
    for (Row *row = db_query(db,
                             "SELECT fruit_id, kind, share FROM given_shares"
                             " WHERE fruit_id BETWEEN ? AND ? ORDER BY fruit_id, id",
                             sql_int(first_fruit), sql_int(last_fruit));
         db_next(db, row);)
        given_of(store, row_int(row, 0))->fractions[row_choice(row, 1, FRACTION_NAMES)] =
            row_real(row, 2);
    for (Row *row = db_query(db,
                             "SELECT fruit_id, kind, coalesce(yes + 1, 0) FROM given_flags"
                             " WHERE fruit_id BETWEEN ? AND ? ORDER BY fruit_id, id",
                             sql_int(first_fruit), sql_int(last_fruit));
         db_next(db, row);)
        given_of(store, row_int(row, 0))->flags[row_choice(row, 1, FRACTION_NAMES)] =
            (uint8_t)row_int(row, 2);
}

static void load_given_of_one_photo(Db *db, Store *store, int64_t revision)
{
    for (Row *row =
             db_query(db, "SELECT fruit_id FROM boxes WHERE revision_id = ?", sql_int(revision));
         db_next(db, row);)
        load_given_fractions(db, store, row_int(row, 0), row_int(row, 0));
}

// Appends a revision's fruit. Each class_index holds the class's id, until index_classes.
static void load_fruit(Db *db, const Store *store, int64_t revision, bool estimated, GArray *all)
{
    const guint first = all->len;
    for (Row *row = db_query(db,
                             "SELECT fruit_id, class_id, xmin, ymin, xmax, ymax, difficult, score"
                             " FROM boxes JOIN fruit ON id = fruit_id"
                             " WHERE revision_id = ? ORDER BY position",
                             sql_int(revision));
         db_next(db, row);) {
        Fruit fruit = {
            .id = row_int(row, 0),
            .class_index = (int)row_int(row, 1),
            .box = {sqlite3_column_double(row, 2), sqlite3_column_double(row, 3),
                    sqlite3_column_double(row, 4), sqlite3_column_double(row, 5)},
            .difficult = row_int(row, 6),
            .score = sqlite3_column_double(row, 7),
            .given = {NAN, NAN, NAN},
            .estimated = {NAN, NAN, NAN},
        };
        const Given *given = g_hash_table_lookup(store->given, key_of(fruit.id));
        if (given) {
            memcpy(fruit.given, given->fractions, sizeof fruit.given);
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
        const uint64_t index = first + (uint64_t)row_int(row, FRACTION_KINDS);
        for (int kind = 0; kind < FRACTION_KINDS && index < all->len; kind++)
            g_array_index(all, Fruit, index).estimated[kind] = row_real(row, kind);
    }
}

static void load_ignored(Db *db, int64_t revision, GArray *all)
{
    for (Row *row = db_query(db,
                             "SELECT xmin, ymin, xmax, ymax FROM ignored_regions"
                             " WHERE revision_id = ? ORDER BY position",
                             sql_int(revision));
         db_next(db, row);) {
        const Box box = {row_real(row, 0), row_real(row, 1), row_real(row, 2), row_real(row, 3)};
        g_array_append_val(all, box);
    }
}

static void load_all_ignored(Db *db, Dataset *dataset)
{
    Store *store = dataset->store;
    if (!db_has_ignored_regions(db))
        return;
    for (Photo *photo = store->photos; photo < store->photos + dataset->photo_count; photo++) {
        const guint first = store->ignored->len;
        load_ignored(db, photo->revision, store->ignored);
        photo->ignored_count = (int)(store->ignored->len - first);
    }
    const Box *next = (Box *)store->ignored->data;
    for (int i = 0; i < dataset->photo_count; next += dataset->photos[i++].ignored_count)
        store->photos[i].ignored = next;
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
    if (store->first_id < store->last_id)
        load_given_fractions(db, store, 0, G_MAXINT64);
    else if (dataset->photo_count)
        load_given_of_one_photo(db, store, store->photos->revision);
    const bool estimated = db_run(db, "SELECT EXISTS (SELECT * FROM estimates)");
    for (Photo *photo = store->photos; photo < store->photos + dataset->photo_count; photo++) {
        const guint first = store->fruit->len;
        if (photo->revision)
            load_fruit(db, store, photo->revision, estimated, store->fruit);
        photo->fruit_count = (int)(store->fruit->len - first);
    }
    Fruit *next = (Fruit *)store->fruit->data;
    for (int i = 0; i < dataset->photo_count; next += dataset->photos[i++].fruit_count)
        store->photos[i].fruit = next;

    for (Row *row = db_query(db,
                             "SELECT id, kind, estimator FROM photos"
                             " JOIN estimators USING (revision_id) WHERE id BETWEEN ? AND ?",
                             sql_int(store->first_id), sql_int(store->last_id));
         db_next(db, row);)
        photo_with_id(store, row_int(row, 0))->estimators[row_choice(row, 1, FRACTION_NAMES)] =
            keep_once(dataset, row_text(row, 2));
}

static void load_classes(Db *db, Dataset *dataset)
{
    g_autoptr(GHashTable) in_use = g_hash_table_new(NULL, NULL);
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++)
        for (int i = 0; i < photo->fruit_count && photo->state == STATE_LABELLED; i++)
            g_hash_table_add(in_use, key_of(photo->fruit[i].class_index));
    dataset->class_count = (int)g_hash_table_size(in_use);
    dataset->classes = dataset->store->classes =
        g_new0(const char *, db_run(db, "SELECT count(*) FROM classes") + 1);

    int next_in_use = 0, next_other = dataset->class_count;
    for (Row *row = db_query(db, "SELECT id, name FROM classes ORDER BY key"); db_next(db, row);) {
        void *id = key_of(row_int(row, 0));
        const int index = g_hash_table_contains(in_use, id) ? next_in_use++ : next_other++;
        dataset->store->classes[index] = keep(dataset, row_text(row, 1));
        g_hash_table_insert(dataset->store->class_indices, id, key_of(index));
    }
    index_classes(dataset->store, dataset->store->fruit);
}

static const Tag *find_tag(const Photo *photo, const char *key)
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

static void set_tag(Dataset *dataset, Photo *photo, Tag tag)
{
    Tag *tags = (Tag *)photo->tags;
    const Tag *old = find_tag(photo, tag.key);
    if (old)
        tags[old - tags] = tags[--photo->tag_count];
    if (!tag.value)
        return;
    photo->tags = tags = g_renew(Tag, tags, photo->tag_count + 1);
    tags[photo->tag_count++] =
        (Tag){keep_once(dataset, tag.key), keep_once(dataset, tag.value), tag.automatic};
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
    const Tag tags[] = {{"folder", folder, true},
                        {"date", date, true},
                        {"hour", hour, true},
                        {"picked", picked, true}};
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++)
        if (*tags[i].value && !find_tag(photo, tags[i].key))
            set_tag(dataset, photo, tags[i]);
}

static void load_tags(Db *db, Dataset *dataset)
{
    const Store *store = dataset->store;
    const SqlValue first = sql_int(store->first_id), last = sql_int(store->last_id);
    for (Row *row = db_query(db,
                             "SELECT photo_id, key, value FROM given_tags"
                             " WHERE photo_id BETWEEN ? AND ? ORDER BY photo_id, id",
                             first, last);
         db_next(db, row);)
        set_tag(dataset, photo_with_id(store, row_int(row, 0)),
                (Tag){.key = row_text(row, 1), .value = row_text(row, 2)});
    for (int i = 0; i < dataset->photo_count; i++)
        add_automatic_tags(dataset, &store->photos[i]);
    for (Row *row = db_query(db,
                             "SELECT photo_id, subset FROM given_subsets"
                             " WHERE photo_id BETWEEN ? AND ? ORDER BY id",
                             first, last);
         db_next(db, row);) {
        Photo *photo = photo_with_id(store, row_int(row, 0));
        photo->given_subset = photo->subset = row_choice(row, 1, SUBSET_NAMES);
    }
}

static Dataset *load(Db *db, int64_t first_id, int64_t last_id, bool with_fruit, Error *error)
{
    g_autoptr(Dataset) dataset = g_new0(Dataset, 1);
    dataset->db = db;
    dataset->store = g_new(Store, 1);
    *dataset->store = (Store){
        .first_id = first_id,
        .last_id = last_id,
        .strings = g_string_chunk_new(1 << 16),
        .by_id = g_hash_table_new(NULL, NULL),
        .class_indices = g_hash_table_new(NULL, NULL),
        .given = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .fruit = g_array_sized_new(FALSE, FALSE, sizeof(Fruit), 1),
        .ignored = g_array_sized_new(FALSE, FALSE, sizeof(Box), 1),
    };
    db_begin_reading(db);
    load_settings(db, dataset);
    load_photos(db, dataset);
    if (with_fruit) {
        load_all_fruit(db, dataset);
        load_all_ignored(db, dataset);
    }
    load_classes(db, dataset);
    load_tags(db, dataset);
    return db_commit(db, error) ? g_steal_pointer(&dataset) : NULL;
}

Dataset *db_read_dataset(Db *db, bool with_fruit, Error *error)
{
    return load(db, 0, G_MAXINT64, with_fruit, error);
}

Dataset *db_read_one_photo(Db *db, int64_t id, bool with_fruit, Error *error)
{
    return load(db, id, id, with_fruit, error);
}

GArray *dataset_load_revision(Db *db, const Dataset *dataset, int64_t revision, Error *error)
{
    g_autoptr(GArray) fruit = g_array_new(FALSE, FALSE, sizeof(Fruit));
    load_fruit(db, dataset->store, revision, true, fruit);
    index_classes(dataset->store, fruit);
    return db_ok(db, error) ? g_steal_pointer(&fruit) : NULL;
}

GArray *dataset_load_ignored(Db *db, int64_t revision, Error *error)
{
    g_autoptr(GArray) regions = g_array_new(FALSE, FALSE, sizeof(Box));
    load_ignored(db, revision, regions);
    return db_ok(db, error) ? g_steal_pointer(&regions) : NULL;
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
        g_free((Tag *)dataset->photos[i].tags);
    g_string_chunk_free(dataset->store->strings);
    g_hash_table_unref(dataset->store->by_id);
    g_hash_table_unref(dataset->store->class_indices);
    g_hash_table_unref(dataset->store->given);
    g_array_unref(dataset->store->fruit);
    g_array_unref(dataset->store->ignored);
    g_free(dataset->store->photos);
    g_free(dataset->store->classes);
    g_free(dataset->store);
    g_free(dataset);
}
