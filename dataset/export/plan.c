#include "dataset/export/plan.h"

#include "base/paths.h"
#include "formats/class_name.h"
#include "formats/marker_order.h"
#include "formats/prelabel.h"

enum { LONGEST_STEM = 200 }; // bytes, which leaves room in a file name for a number and an ending

const char *const EXPORT_PART_NAMES[] = {"train", "val", "test", "unsplit"};

// Fit to be a file's name and a line of a list, here and on Windows.
static char *plain_name(const char *text)
{
    g_autofree char *name = g_utf8_make_valid(text + strspn(text, "./#"), -1);
    for (char *c = name; *c; c++)
        if (g_ascii_iscntrl(*c) || strchr("/\\:*?\"<>|", *c))
            *c = '-';
    const char *tail = g_strstrip(name);
    while (strlen(tail) > LONGEST_STEM)
        tail = g_utf8_next_char(tail);
    return g_strdup(*tail ? tail : "photo");
}

static char *plain_stem(const Photo *photo)
{
    g_autofree char *stem = path_stem(photo->path);
    return plain_name(stem);
}

// Photos that share a stem get their folders before it, and a number if that is not enough.
static void choose_stems(ExportPlan *plan)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < plan->count; i++) {
        g_autofree char *stem = plain_stem(plan->photos[i].source);
        plan->photos[i].stem = g_string_chunk_insert(plan->strings, stem);
        if (!g_hash_table_add(taken, path_folded(stem)))
            g_hash_table_add(shared, path_folded(stem));
    }
    for (int i = 0; i < plan->count; i++) {
        ExportedPhoto *photo = &plan->photos[i];
        g_autofree char *key = path_folded(photo->stem);
        if (!g_hash_table_contains(shared, key))
            continue;
        const char *path = photo->source->path;
        g_autofree char *long_stem =
            g_strdup_printf("%.*s%s", (int)(path_name(path) - path), path, photo->stem);
        g_autofree char *base = plain_name(long_stem);
        g_autofree char *stem = name_claim(taken, base);
        photo->stem = g_string_chunk_insert(plan->strings, stem);
    }
}

bool export_changes_pixels(const ExportedPhoto *photo)
{
    return photo->source->orientation != 1 || photo->written.width != photo->source->width ||
           photo->written.height != photo->source->height;
}

static const char *path_in(const ExportPlan *plan, const char *folder, const char *part,
                           const char *stem, const char *extension)
{
    g_autofree char *name = g_strconcat(stem, extension, NULL);
    g_autofree char *path = g_build_filename(folder, part, name, NULL);
    return g_string_chunk_insert(plan->strings, path);
}

static void choose_paths(const ExportPlan *plan, ExportedPhoto *photo, ExportFormat format)
{
    const bool png = !export_changes_pixels(photo) &&
                     g_ascii_strcasecmp(path_extension(photo->source->path), "png") == 0;
    const char *extension = png ? ".png" : ".jpg", *part = EXPORT_PART_NAMES[photo->part];
    photo->written.path = format == EXPORT_VOC
                              ? path_in(plan, "JPEGImages", "", photo->stem, extension)
                              : path_in(plan, "images", part, photo->stem, extension);
    // An empty YOLO file has no room for a marker, and would say that a person saw no fruit.
    const bool unmarkable =
        format == EXPORT_YOLO && photo->written.model && !photo->written.box_count;
    if (photo->source->revision && format != EXPORT_COCO && !unmarkable)
        photo->label_path = format == EXPORT_VOC
                                ? path_in(plan, "Annotations", "", photo->stem, ".xml")
                                : path_in(plan, "labels", part, photo->stem, ".txt");
}

// As a class of YOLO's, a region would be learnt as one more fruit.
static int regions_written(const Photo *photo, ExportFormat format)
{
    return format == EXPORT_YOLO ? 0 : photo->ignored_count;
}

static PhotoToWrite sized(const Photo *photo, const ExportRequest *request)
{
    const double scale =
        request->long_side ? (double)request->long_side / MAX(photo->width, photo->height) : 1;
    return (PhotoToWrite){
        .width = request->width ? request->width : MAX(1, (int)lround(photo->width * scale)),
        .height = request->height ? request->height : MAX(1, (int)lround(photo->height * scale)),
        .box_count = photo->fruit_count + regions_written(photo, request->format),
        .verified = photo->verified,
        .model = photo->in_progress ? MARKER_IN_PROGRESS : photo->model,
    };
}

// So that a save in LabelImg does not void the marker. A box that would vanish keeps a pixel.
static Box in_whole_pixels(Box box, const PhotoToWrite *photo)
{
    box = prelabel_round_box(box, photo->width, photo->height);
    box.xmin = fmin(box.xmin, photo->width - 1);
    box.ymin = fmin(box.ymin, photo->height - 1);
    return (Box){box.xmin, box.ymin, fmax(box.xmax, box.xmin + 1), fmax(box.ymax, box.ymin + 1)};
}

// Estimates stay behind: read back, they would pass for a person's values.
static BoxToWrite box_for(const Fruit *fruit, const ExportedPhoto *photo, ExportFormat format)
{
    BoxToWrite box = {
        .box = box_transform(fruit->box, (double)photo->written.width / photo->source->width,
                             (double)photo->written.height / photo->source->height, 0, 0),
        .class_index = fruit->class_index,
        .difficult = fruit->difficult && format != EXPORT_YOLO,
        .score = fruit->score,
    };
    if (photo->written.model)
        box.box = in_whole_pixels(box.box, &photo->written);
    if (fruit_flag(fruit, FRACTION_OCCLUSION) != FLAG_UNSET)
        box.attributes[box.attribute_count++] =
            (Attribute){"occluded", fruit->flags[FRACTION_OCCLUSION] == FLAG_YES};
    for (int kind = 0; kind < FRACTION_KINDS; kind++)
        if (!isnan(fruit->given[kind]))
            box.attributes[box.attribute_count++] =
                (Attribute){FRACTION_NAMES[kind], fruit->given[kind]};
    return box;
}

// Difficult, so that tools which know no regions pass it over.
static BoxToWrite region_for(Box region, const ExportPlan *plan, const ExportedPhoto *photo,
                             ExportFormat format)
{
    const Fruit as_fruit = {.box = region,
                            .class_index = plan->class_count,
                            .difficult = true,
                            .given = {NAN, NAN, NAN}};
    return box_for(&as_fruit, photo, format);
}

static void choose_classes(ExportPlan *plan, const Dataset *dataset)
{
    plan->class_count = dataset->class_count;
    for (const ExportedPhoto *photo = plan->photos; photo < plan->photos + plan->count; photo++)
        for (int i = 0; i < photo->source->fruit_count; i++)
            plan->class_count = MAX(plan->class_count, photo->source->fruit[i].class_index + 1);
    plan->classes = g_new0(const char *, plan->class_count + 2);
    memcpy(plan->classes, dataset->classes, plan->class_count * sizeof *plan->classes);
    plan->classes[plan->class_count] = IGNORE_CLASS;
}

ExportPlan export_plan_make(const Split *split, const GPtrArray *picked,
                            const ExportRequest *request)
{
    const Dataset *dataset = split->dataset;
    ExportPlan plan = {.photos = g_new(ExportedPhoto, picked->len),
                       .count = (int)picked->len,
                       .strings = g_string_chunk_new(1 << 16)};
    size_t box_count = 1;
    for (int i = 0; i < plan.count; i++) {
        const Photo *source = picked->pdata[i];
        plan.photos[i] = (ExportedPhoto){
            .source = source,
            .part =
                part_of(split, source) == PART_NONE ? (int)PART_UNSPLIT : part_of(split, source),
            .written = sized(source, request),
        };
        box_count += plan.photos[i].written.box_count;
    }
    choose_stems(&plan);
    choose_classes(&plan, dataset);
    BoxToWrite *next = plan.boxes = g_new(BoxToWrite, box_count);
    for (ExportedPhoto *photo = plan.photos; photo < plan.photos + plan.count; photo++) {
        choose_paths(&plan, photo, request->format);
        BoxToWrite *boxes = next;
        photo->written.boxes = boxes;
        for (int i = 0; i < photo->source->fruit_count; i++)
            *next++ = box_for(&photo->source->fruit[i], photo, request->format);
        for (int i = 0; i < regions_written(photo->source, request->format); i++)
            *next++ = region_for(photo->source->ignored[i], &plan, photo, request->format);
        if (photo->written.model)
            marker_order_give(boxes, photo->written.box_count, plan.classes);
        else
            marker_order_take_away(boxes, photo->written.box_count, plan.classes);
    }
    return plan;
}

void export_plan_clear(ExportPlan *plan)
{
    g_free(plan->photos);
    g_free(plan->classes);
    g_free(plan->boxes);
    g_clear_pointer(&plan->strings, g_string_chunk_free);
}
