#include "annotate/review/change.h"

#include "db/revisions.h"
#include "formats/class_name.h"
#include "formats/class_suffix.h"
#include "formats/edit_voc.h"
#include "formats/label_values.h"
#include "image/exif.h"
#include "ingest/fit.h"

void change_clear(Change *change)
{
    g_clear_pointer(&change->labels, labels_free);
    g_clear_pointer(&change->shown, g_array_unref);
}

static bool parse_box(json_t *item, Change *change, Error *error)
{
    Labels *labels = change->labels;
    LabelBox box = label_box_blank();
    json_t *from = NULL, *fraction = NULL, *score = NULL;
    const char *name = NULL;
    int difficult = 0, shown = -1;
    json_error_t cause;
    if (json_unpack_ex(item, &cause, 0, "{ss sF sF sF sF s?b s?o s?o s?o s?i}", "class", &name,
                       "xmin", &box.box.xmin, "ymin", &box.box.ymin, "xmax", &box.box.xmax, "ymax",
                       &box.box.ymax, "difficult", &difficult, "from", &from, "occlusion",
                       &fraction, "score", &score, "shown", &shown) != 0)
        return fail(error, "a box cannot be read: %s", cause.text);
    box.difficult = difficult;
    box.score = CLAMP(json_number_value(score), 0, 1);
    if (fraction && !json_is_null(fraction)) {
        const double value = json_is_number(fraction) ? json_number_value(fraction) : -1;
        if (value < 0 || value > 1)
            return fail(error, "a box's occlusion is a fraction from 0 to 1, or null");
        box.fractions[FRACTION_OCCLUSION] = value;
    }
    const bool is_new = !from || json_is_null(from);
    const json_int_t place = json_is_integer(from) ? json_integer_value(from) : -1;
    const guint count = labels->boxes->len;
    const int before = count ? g_array_index(labels->boxes, LabelBox, count - 1).place : -1;
    if (!is_new && (place <= before || place >= MAX_BOXES || (count && before < 0)))
        return fail(error, "the boxes' `from` must rise, and new boxes come last");
    box.class_name = label_class_name(name, error);
    if (!box.class_name || !labels_add(labels, &box, error))
        return false;
    g_array_index(labels->boxes, LabelBox, count).place = (int)place;
    g_array_append_val(change->shown, shown);
    return true;
}

static bool parse_change(json_t *body, Change *change, Error *error)
{
    const char *version = NULL, *base = NULL;
    json_t *boxes = NULL;
    int verified = 0, restore = 0, replace = 0;
    json_error_t cause;
    if (json_unpack_ex(body, &cause, 0, "{ss ss so s?b s?b s?b}", "version", &version, "base",
                       &base, "boxes", &boxes, "verified", &verified, "restore", &restore,
                       "replace", &replace) != 0)
        return fail(error, "the change cannot be read: %s", cause.text);
    if (!json_is_array(boxes) ||
        !g_ascii_string_to_unsigned(version, 16, 0, G_MAXUINT64, &change->version, NULL) ||
        !g_ascii_string_to_unsigned(base, 16, 0, G_MAXUINT64, &change->base, NULL))
        return fail(error, "a change needs a list of boxes, and the labels' version and base");
    change->restore = restore;
    change->replace = replace;
    change->labels->verified = verified;
    for (size_t i = 0; i < json_array_size(boxes); i++)
        if (!parse_box(json_array_get(boxes, i), change, error))
            return false;
    labels_take_suffixes(change->labels);
    return true;
}

bool change_parse(const json_t *body, Change *change, Error *error)
{
    *change = (Change){.labels = labels_new(), .shown = g_array_new(FALSE, FALSE, sizeof(int))};
    if (parse_change((json_t *)body, change, error))
        return true;
    error->kind = ERROR_USAGE;
    return false;
}

// A file stays in the frame that it was drawn in: the tool that made it shows it so, and the other
// files of its folder may follow it. A new one is upright.
typedef struct {
    LabelFrame frame;
    bool must_be_stated; // the size cannot show it, or it is no evidence of how people drew
    PhotoInfo picture;   // that the file's boxes lie on, and how the upright one turns into it
} Canvas;

static Canvas canvas_of(const LabelState *state)
{
    const ReviewPhoto *photo = state->photo;
    const PhotoInfo *info = &photo->info;
    g_autoptr(Labels) now =
        state->xml && photo->record.revision ? read_voc(state->xml, &(Error){0}) : NULL;
    const LabelFrame shown = now ? labels_frame(now, info) : FRAME_UNKNOWN;
    const bool stored = shown == FRAME_UNKNOWN ? photo->as_stored : shown == FRAME_STORED;
    const bool sides_swap = orientation_swaps_sides(info->orientation);
    const bool size_shows =
        now ? shown != FRAME_UNKNOWN && !now->states_frame
            : photo->record.revision && sides_swap && info->width != info->height;
    Canvas canvas = {stored ? FRAME_STORED : FRAME_UPRIGHT,
                     info->orientation != 1 && !size_shows,
                     {info->width, info->height, .orientation = 1}};
    if (stored) {
        const int back = info->orientation == 6   ? 8
                         : info->orientation == 8 ? 6
                                                  : info->orientation;
        canvas.picture = (PhotoInfo){sides_swap ? info->height : info->width,
                                     sides_swap ? info->width : info->height, .orientation = back};
    }
    return canvas;
}

static Labels *read_fitted(GBytes *xml, const LabelState *state, const Canvas *canvas, Error *error)
{
    g_autoptr(Labels) labels = read_voc(xml, error);
    if (!labels || !labels_fit(labels, &state->photo->info, canvas->frame, error))
        return NULL;
    labels_take_suffixes(labels);
    return g_steal_pointer(&labels);
}

static bool is_read_as(GHashTable *renames, const char *written, const char *name)
{
    g_autofree char *key = class_name_key(written), *wanted = class_name_key(name);
    const char *renamed = g_hash_table_lookup(renames, key);
    g_autofree char *read = class_name_key(renamed ? renamed : written);
    return g_str_equal(read, wanted);
}

// After --rename-class has swapped two names, a class is written under the other one.
static const char *name_to_write(GHashTable *renames, const char *name)
{
    if (is_read_as(renames, name, name))
        return name;
    GHashTableIter each;
    g_hash_table_iter_init(&each, renames);
    for (void *old_name; g_hash_table_iter_next(&each, &old_name, NULL);)
        if (is_read_as(renames, old_name, name))
            return old_name;
    return name;
}

static bool is_same_place(Box a, Box b)
{
    return fabs(a.xmin - b.xmin) + fabs(a.ymin - b.ymin) + fabs(a.xmax - b.xmax) +
               fabs(a.ymax - b.ymax) <
           1e-4;
}

// `was` is the box on the base's label state, or NULL.
static ObjectEdit edit_of(const LabelBox *wanted, const LabelBox *was, const Canvas *canvas,
                          GHashTable *renames)
{
    ObjectEdit edit = {*wanted, 0};
    edit.box.box = orientation_turn_box(wanted->box, &canvas->picture);
    edit.box.place = was ? was->place : -1;
    edit.box.class_name = name_to_write(renames, wanted->class_name);
    if (!was)
        return edit;
    const bool reclassed = !is_read_as(renames, was->class_name, wanted->class_name);
    if (!reclassed)
        edit.box.class_name = was->class_name;
    for (int kind = FRACTION_OVERLAP; kind < FRACTION_KINDS; kind++)
        if (isnan(wanted->fractions[kind]))
            edit.box.fractions[kind] = was->fractions[kind];
    if (!is_same_place(wanted->box, was->box))
        edit.changes |= EDIT_CORNERS;
    if (wanted->difficult != was->difficult)
        edit.changes |= EDIT_DIFFICULT;
    // A score is the model's word on its own box, and says nothing of one that a person changed.
    if ((edit.changes || reclassed) && !wanted->score && was->score > 0 && was->score < 1)
        edit.changes |= EDIT_UNSCORED;
    for (int kind = 0; kind < FRACTION_KINDS; kind++) {
        if (reclassed || fmax(edit.box.fractions[kind], -1) != fmax(was->fractions[kind], -1))
            edit.changes |= EDIT_NAME;
        // A value that is no fraction, such as "heavy", stays unless a fraction takes its place.
        if (!isnan(edit.box.fractions[kind]) || !isnan(was->fractions[kind]))
            edit.changes |= EDIT_FRACTION << kind;
    }
    return edit;
}

static bool check_box(Box box, const PhotoInfo *info, Error *error)
{
    const Box photo = {0, 0, info->width, info->height};
    return (box_width(box) >= 1e-3 && box_height(box) >= 1e-3 &&
            is_same_place(box, box_clip(box, photo))) ||
           fail_usage(error, "a box (%g, %g to %g, %g) has no area, or leaves the photo", box.xmin,
                      box.ymin, box.xmax, box.ymax);
}

static GBytes *edit_base(Db *db, const LabelState *state, const Labels *wanted, GBytes *base,
                         const Canvas *canvas, Error *error)
{
    g_autoptr(GHashTable) renames = db_class_renames(db, error);
    if (!renames)
        return NULL;
    // A base that cannot be read is one that the person chose to replace.
    g_autoptr(Labels) was = base ? read_fitted(base, state, canvas, &(Error){0}) : NULL;
    const bool resized =
        was && was->width > 0 && was->height > 0 && !labels_have_size_of(was, &state->photo->info);
    const int count = (int)wanted->boxes->len;
    g_autofree ObjectEdit *objects = g_new(ObjectEdit, count + 1);
    for (int i = 0; i < count; i++) {
        const LabelBox *box = &g_array_index(wanted->boxes, LabelBox, i);
        const bool known = was && box->place >= 0 && box->place < (int)was->boxes->len;
        if (!check_box(box->box, &state->photo->info, error))
            return NULL;
        objects[i] = edit_of(box, known ? &g_array_index(was->boxes, LabelBox, box->place) : NULL,
                             canvas, renames);
        objects[i].changes |= resized ? EDIT_CORNERS : 0;
    }
    g_autofree char *file = db_file_path(db, state->photo->record.path);
    g_autofree char *photo_path = g_canonicalize_filename(file, NULL);
    const VocEdit edit = {.photo_path = photo_path,
                          .width = canvas->picture.width,
                          .height = canvas->picture.height,
                          .set_size = resized,
                          .frame = canvas->must_be_stated ? FRAME_NAMES[canvas->frame] : NULL,
                          .objects = objects,
                          .object_count = count,
                          .verified = wanted->verified,
                          .in_progress = !wanted->verified && !state->photo->finished};
    return edit_voc(was ? base : NULL, &edit, error);
}

GBytes *change_to_xml(Db *db, const LabelState *state, const Change *change, GBytes *base,
                      Labels **read_back, Error *error)
{
    const Canvas canvas = canvas_of(state);
    const GArray *wanted = change->labels->boxes;
    g_autoptr(GBytes) xml = edit_base(db, state, change->labels, base, &canvas, error);
    g_autoptr(Labels) labels = xml ? read_fitted(xml, state, &canvas, error) : NULL;
    if (!labels)
        return NULL;
    bool faithful = g_bytes_get_size(xml) <= MAX_LABEL_BYTES;
    for (guint i = 0; faithful && i < labels->boxes->len; i++) {
        const LabelBox *box = &g_array_index(labels->boxes, LabelBox, i);
        faithful = box->place < (int)wanted->len &&
                   is_same_place(box->box, g_array_index(wanted, LabelBox, box->place).box);
    }
    if (!faithful) {
        error_set(error, ERROR_FAILURE,
                  "its XML would not read back as these boxes; save it once in LabelImg");
        return NULL;
    }
    *read_back = g_steal_pointer(&labels);
    return g_steal_pointer(&xml);
}
