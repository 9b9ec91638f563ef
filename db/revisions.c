#include "db/revisions.h"

#include "base/box_pairs.h"
#include "base/digest.h"
#include "db/dataset.h"
#include "db/sql.h"
#include "formats/class_name.h"
#include "image/decode.h"

// A box that was nudged or tightened is still the same fruit. One that was deleted in an earlier
// revision comes back only if it is restored, as from a backup.
#define SAME_FRUIT_IOU 0.5
#define RESTORED_FRUIT_IOU 0.9

G_STATIC_ASSERT((int)LABEL_FRACTIONS == (int)FRACTION_KINDS);

uint64_t db_keep_original(Db *db, GBytes *bytes)
{
    const uint64_t hash = content_hash(bytes);
    db_run(db, "INSERT INTO originals VALUES (?, ?) ON CONFLICT DO NOTHING", sql_int(hash),
           sql_blob(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)));
    return hash;
}

static const LabelBox *boxes_of(const NewRevision *revision)
{
    return (const LabelBox *)revision->labels->boxes->data;
}

// A revision with its regions to ignore set apart.
typedef struct {
    NewRevision fruit; // whose labels and known ids are the two below
    Labels labels;
    GArray *known, *regions;
} Parted;

static void part(const NewRevision *whole, Parted *parted)
{
    const guint count = whole->labels->boxes->len;
    *parted = (Parted){*whole, *whole->labels, g_array_new(FALSE, FALSE, sizeof(int64_t)),
                       g_array_new(FALSE, FALSE, sizeof(Box))};
    parted->labels.boxes = g_array_sized_new(FALSE, FALSE, sizeof(LabelBox), count);
    parted->fruit.labels = &parted->labels;
    parted->fruit.fruit = parted->known;
    for (guint i = 0; i < count; i++) {
        const LabelBox *box = &boxes_of(whole)[i];
        if (class_name_is_ignore(box->class_name)) {
            g_array_append_val(parted->regions, box->box);
            continue;
        }
        g_array_append_vals(parted->labels.boxes, box, 1);
        if (whole->fruit && whole->fruit->len == count)
            g_array_append_val(parted->known, g_array_index(whole->fruit, int64_t, i));
    }
}

static void parted_clear(Parted *parted)
{
    g_array_unref(parted->labels.boxes);
    g_array_unref(parted->known);
    g_array_unref(parted->regions);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parted, parted_clear)

// Each box's class id. Classes that are new are added. The caller frees the array.
static int64_t *class_ids(Db *db, const NewRevision *revision)
{
    const LabelBox *boxes = boxes_of(revision);
    int64_t *ids = g_new0(int64_t, revision->labels->boxes->len + 1);
    for (int i = 0; i < (int)revision->labels->boxes->len; i++) {
        for (int earlier = MAX(i - 8, 0); earlier < i; earlier++)
            if (boxes[earlier].class_name == boxes[i].class_name)
                ids[i] = ids[earlier];
        if (ids[i])
            continue;
        g_autofree char *key = class_name_key(boxes[i].class_name);
        ids[i] = db_run(db, "SELECT id FROM classes WHERE key = ?", sql_text(key));
        if (!ids[i])
            ids[i] = db_insert(db, "INSERT INTO classes (key, name) VALUES (?, ?)", sql_text(key),
                               sql_text(boxes[i].class_name));
    }
    return ids;
}

static uint64_t digest_of(const Parted *parted, const int64_t *classes)
{
    const NewRevision *revision = &parted->fruit;
    uint64_t digest = digest_number(revision->picture_hash, revision->labels->verified);
    for (guint i = 0; i < revision->labels->boxes->len; i++) {
        const LabelBox *box = &boxes_of(revision)[i];
        const double values[] = {box->box.xmin,
                                 box->box.ymin,
                                 box->box.xmax,
                                 box->box.ymax,
                                 (double)classes[i],
                                 box->difficult,
                                 box->occluded,
                                 fmax(box->fractions[0], -1),
                                 fmax(box->fractions[1], -1),
                                 fmax(box->fractions[2], -1)};
        digest = digest_bytes(digest, values, sizeof values);
    }
    for (guint i = 0; i < parted->regions->len; i++)
        digest = digest_bytes(digest, &g_array_index(parted->regions, Box, i), sizeof(Box));
    return digest;
}

static int64_t latest_revision(Db *db, int64_t photo_id)
{
    return db_run(db, "SELECT max(id) FROM revisions WHERE photo_id = ?", sql_int(photo_id));
}

GArray *db_last_boxes(Db *db, int64_t photo_id)
{
    const int64_t revision = latest_revision(db, photo_id);
    if (!revision)
        return NULL;
    GArray *boxes = g_array_new(FALSE, FALSE, sizeof(Box));
    for (Row *row = db_query(
             db, "SELECT xmin, ymin, xmax, ymax FROM boxes WHERE revision_id = ? ORDER BY position",
             sql_int(revision));
         db_next(db, row);) {
        const Box box = {row_real(row, 0), row_real(row, 1), row_real(row, 2), row_real(row, 3)};
        g_array_append_val(boxes, box);
    }
    return boxes;
}

// Invariant 5 of formats/prelabel.h.
static bool is_in_progress(Db *db, const NewRevision *revision, int64_t latest)
{
    if (revision->labels->verified || revision->origin.untouched.model)
        return false;
    if (revision->origin.in_progress)
        return true;
    return latest && !revision->other_file &&
           db_run(db, "SELECT in_progress FROM revisions WHERE id = ?", sql_int(latest));
}

int64_t db_same_revision(Db *db, const NewRevision *revision)
{
    const int64_t latest = latest_revision(db, revision->photo_id);
    if (!latest)
        return 0;
    g_auto(Parted) parted;
    part(revision, &parted);
    g_autofree int64_t *classes = class_ids(db, &parted.fruit);
    return db_run(db,
                  "SELECT id FROM revisions WHERE id = ? AND digest = ?"
                  " AND (model IS ? OR model IS NULL AND source IN ('accept', 'review')"
                  " OR NOT from_prelabel AND NOT ?) AND (in_progress = ? OR source = 'accept')",
                  sql_int(latest), sql_int(digest_of(&parted, classes)),
                  sql_text(revision->origin.untouched.model), sql_int(revision->origin.marked),
                  sql_int(is_in_progress(db, revision, latest)));
}

typedef struct {
    int64_t id, class_id;
    bool current; // in the latest revision
} EarlierFruit;

// Every fruit that the photo ever had, where it last was, scaled to the photo's present size.
static void load_earlier_fruit(Db *db, const NewRevision *revision, int64_t latest, GArray *fruit,
                               GArray *places)
{
    for (Row *row = db_query(
             db,
             "SELECT fruit_id, class_id, max(revision_id), xmin / width, ymin / height,"
             " xmax / width, ymax / height FROM revisions JOIN pictures ON hash = picture_hash"
             " JOIN boxes ON revision_id = id WHERE photo_id = ? GROUP BY fruit_id",
             sql_int(revision->photo_id));
         db_next(db, row);) {
        const EarlierFruit earlier = {row_int(row, 0), row_int(row, 1), row_int(row, 2) == latest};
        const Box fractions = {row_real(row, 3), row_real(row, 4), row_real(row, 5),
                               row_real(row, 6)};
        const Box place = box_transform(fractions, revision->width, revision->height, 0, 0);
        g_array_append_val(fruit, earlier);
        g_array_append_val(places, place);
    }
}

// Sets the ids of the boxes that are earlier fruit.
static void recognise_fruit(Db *db, const NewRevision *revision, int64_t latest,
                            const int64_t *classes, int64_t *ids)
{
    g_autoptr(GArray) earlier = g_array_new(FALSE, FALSE, sizeof(EarlierFruit));
    g_autoptr(GArray) earlier_places = g_array_new(FALSE, FALSE, sizeof(Box));
    load_earlier_fruit(db, revision, latest, earlier, earlier_places);
    const int count = (int)revision->labels->boxes->len;
    g_autofree Box *places = g_new(Box, count + 1);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_int64_hash, g_int64_equal);
    const GArray *known = revision->fruit;
    for (int i = 0; i < count; i++) {
        places[i] = boxes_of(revision)[i].box;
        int64_t *id = known && (int)known->len == count ? &g_array_index(known, int64_t, i) : NULL;
        if (id && *id && g_hash_table_add(taken, id))
            ids[i] = *id;
    }

    g_autoptr(GArray) pairs =
        box_pairs(places, count, (Box *)earlier_places->data, (int)earlier->len, SAME_FRUIT_IOU);
    for (guint i = pairs->len; i-- > 0;) {
        BoxPair *pair = &g_array_index(pairs, BoxPair, i);
        const EarlierFruit *fruit = &g_array_index(earlier, EarlierFruit, pair->b);
        if (ids[pair->a] || g_hash_table_contains(taken, &fruit->id) ||
            (!fruit->current && pair->score < RESTORED_FRUIT_IOU))
            g_array_remove_index_fast(pairs, i);
        else // these only break ties
            pair->score += 0.02 * fruit->current + 0.01 * (fruit->class_id == classes[pair->a]);
    }
    box_pairs_keep_best(pairs);
    for (guint i = 0; i < pairs->len; i++) {
        const BoxPair *pair = &g_array_index(pairs, BoxPair, i);
        ids[pair->a] = g_array_index(earlier, EarlierFruit, pair->b).id;
    }
}

// A value that the file gave before is not given again: it would override a later correction made
// by another road. One that the file no longer has stands, since LabelImg drops them all.
static void add_given_values(Db *db, int64_t fruit_id, const LabelBox *box)
{
    for (int kind = 0; kind < FRACTION_KINDS; kind++)
        if (!isnan(box->fractions[kind]))
            db_run(db,
                   "INSERT INTO given_shares (fruit_id, kind, share, source)"
                   " SELECT ?1, ?2, ?3, 'label file' WHERE ?3 IS NOT (SELECT share"
                   " FROM given_shares WHERE fruit_id = ?1 AND kind = ?2"
                   " AND source = 'label file' ORDER BY id DESC)",
                   sql_int(fruit_id), sql_text(FRACTION_NAMES[kind]),
                   sql_real(box->fractions[kind]));
    if (box->occluded >= 0)
        db_run(db,
               "INSERT INTO given_flags (fruit_id, kind, yes, source)"
               " SELECT ?1, 'occlusion', ?2, 'label file' WHERE ?2 IS NOT (SELECT yes"
               " FROM given_flags WHERE fruit_id = ?1 AND kind = 'occlusion'"
               " AND source = 'label file' ORDER BY id DESC)",
               sql_int(fruit_id), sql_int(box->occluded));
}

// A file that takes a pre-label's place, and has none of its boxes, was made without it.
static bool began_as_prelabel(Db *db, const NewRevision *revision, int64_t latest)
{
    return revision->origin.derived ||
           (latest && db_run(db,
                             "SELECT from_prelabel AND NOT (model NOT NULL AND ?) FROM revisions"
                             " WHERE id = ?",
                             sql_int(revision->other_file), sql_int(latest)));
}

// The same file, now read in the other frame, has the same fruit in other places.
static void follow_turned_fruit(Db *db, const NewRevision *revision, int64_t latest, int64_t *ids)
{
    for (Row *row =
             db_query(db,
                      "SELECT position, fruit_id FROM revisions JOIN boxes ON revision_id = id"
                      " WHERE id = ?1 AND original_hash = ?2 AND as_stored != ?3"
                      " AND (SELECT count(*) FROM boxes WHERE revision_id = ?1) = ?4",
                      sql_int(latest), sql_int(revision->original),
                      sql_int(revision->labels->as_stored), sql_int(revision->labels->boxes->len));
         db_next(db, row);)
        if ((uint64_t)row_int(row, 0) < revision->labels->boxes->len)
            ids[row_int(row, 0)] = row_int(row, 1);
}

int64_t db_add_revision(Db *db, const NewRevision *whole)
{
    g_auto(Parted) parted;
    part(whole, &parted);
    const NewRevision *revision = &parted.fruit;
    const guint count = revision->labels->boxes->len;
    g_autofree int64_t *classes = class_ids(db, revision);
    g_autofree int64_t *fruit = g_new0(int64_t, count + 1);
    const int64_t latest = latest_revision(db, revision->photo_id);
    if (latest) {
        recognise_fruit(db, revision, latest, classes, fruit);
        follow_turned_fruit(db, revision, latest, fruit);
    }

    const Prelabel *prelabel = &revision->origin.untouched;
    const SqlValue keys =
        prelabel->keys ? sql_blob(prelabel->keys->data, prelabel->keys->len * sizeof(uint64_t))
                       : sql_null();
    // Accepted boxes stay so when their class is renamed or their photo resized.
    const bool accepted =
        prelabel->model &&
        db_run(db, "SELECT source = 'accept' AND box_keys = ? FROM revisions WHERE id = ?", keys,
               sql_int(latest));
    const int64_t id = db_insert(
        db,
        "INSERT INTO revisions (photo_id, picture_hash, source, path, original_hash, model,"
        " box_keys, from_prelabel, verified, as_stored, digest, in_progress)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        sql_int(revision->photo_id), sql_int(revision->picture_hash),
        sql_text(accepted ? "accept" : revision->source), sql_text(revision->path),
        sql_id((int64_t)revision->original), sql_text(accepted ? NULL : prelabel->model), keys,
        sql_int(began_as_prelabel(db, revision, latest)), sql_int(revision->labels->verified),
        sql_int(revision->labels->as_stored), sql_int(digest_of(&parted, classes)),
        sql_int(is_in_progress(db, revision, latest)));
    for (guint i = 0; i < count; i++) {
        const LabelBox *box = &boxes_of(revision)[i];
        if (!fruit[i])
            fruit[i] = db_insert(db, "INSERT INTO fruit (photo_id) VALUES (?)",
                                 sql_int(revision->photo_id));
        db_run(db, "INSERT INTO boxes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", sql_int(id), sql_int(i),
               sql_int(fruit[i]), sql_int(classes[i]), sql_real(box->box.xmin),
               sql_real(box->box.ymin), sql_real(box->box.xmax), sql_real(box->box.ymax),
               sql_int(box->difficult));
        add_given_values(db, fruit[i], box);
    }
    for (guint i = 0; i < whole->labels->boxes->len; i++) {
        const Box box = boxes_of(whole)[i].box;
        if (class_name_is_ignore(boxes_of(whole)[i].class_name))
            db_run(db, "INSERT INTO ignored_regions VALUES (?, ?, ?, ?, ?, ?)", sql_int(id),
                   sql_int(i), sql_real(box.xmin), sql_real(box.ymin), sql_real(box.xmax),
                   sql_real(box.ymax));
    }
    return id;
}

void db_keep_scores(Db *db, int64_t revision, const Labels *labels)
{
    for (guint i = 0, position = 0; i < labels->boxes->len; i++) {
        const LabelBox *box = &g_array_index(labels->boxes, LabelBox, i);
        if (class_name_is_ignore(box->class_name))
            continue;
        if (box->score > UNKNOWN_SCORE && box->score <= 1)
            db_run(db,
                   "UPDATE fruit SET score = ? WHERE id ="
                   " (SELECT fruit_id FROM boxes WHERE revision_id = ? AND position = ?)",
                   sql_real(box->score), sql_int(revision), sql_int(position));
        position++;
    }
}

bool db_has_ignored_regions(Db *db)
{
    return db_run(db, "SELECT EXISTS (SELECT * FROM ignored_regions)");
}

GHashTable *db_class_renames(Db *db, Error *error)
{
    g_autoptr(GHashTable) renames = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (Row *row = db_query(db, "SELECT old_key, new_name FROM class_renames"); db_next(db, row);)
        g_hash_table_insert(renames, g_strdup(row_text(row, 0)), g_strdup(row_text(row, 1)));
    return db_ok(db, error) ? g_steal_pointer(&renames) : NULL;
}

void db_set_class_renames(Db *db, GHashTable *renames)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, renames);
    for (void *old_key, *name; g_hash_table_iter_next(&each, &old_key, &name);) {
        g_autofree char *key = class_name_key(name);
        db_run(db, "INSERT OR REPLACE INTO class_renames VALUES (?, ?)", sql_text(old_key),
               sql_text(name));
        if (!class_name_is_ignore(name))
            db_run(db,
                   "INSERT INTO classes (key, name) VALUES (?1, ?2)"
                   " ON CONFLICT (key) DO UPDATE SET name = ?2",
                   sql_text(key), sql_text(name));
    }
}
