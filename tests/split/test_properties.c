// What must hold of the split and the exports of any dataset, tried on seeded ones.
#include "base/random.h"
#include "formats/write_labels.h"
#include "tests/ingest/folder.h"
#include "tests/support/listing.h"

TestSuite(properties, .init = sandbox_enter, .fini = sandbox_leave);

enum { SEEDS = 4, MOST_BOXES = 5 };

// Text that means something to XML, JSON, YAML, CSV or a shell.
static const char *const CLASSES[] = {"ripe", "no", "1.5", "柑橘", "a: #b", "<\"&'>", "x\\y, z"};
static const char *const STEMS[] = {"IMG ", "a.b-", "橙,", "'&;", "=x"};

static BoxToWrite random_box(PatternView view, Random *random)
{
    BoxToWrite box = {.class_index = random_below(random, G_N_ELEMENTS(CLASSES))};
    box.box.xmin = random_below(random, 4 * view.width - 24) / 4.0;
    box.box.ymin = random_below(random, view.height - 6);
    box.box.xmax = fmin(box.box.xmin + 6 + random_below(random, 200) / 10.0, view.width);
    box.box.ymax = fmin(box.box.ymin + 6 + random_below(random, 20), view.height);
    box.difficult = random_below(random, 4) == 0;
    box.attributes[0] = (Attribute){"occlusion", random_below(random, 101) / 100.0};
    box.attribute_count = random_below(random, 2);
    return box;
}

// Photos `first` to `end` - 1, spread over `folders` folders under p.
static void add_photos(int first, int end, int folders, Random *random)
{
    for (int number = first; number < end; number++) {
        const int folder = random_below(random, folders), width = 48 + random_below(random, 40);
        const PatternView view = {
            .seed = number + 1, .width = width, 48 + random_below(random, 40)};
        BoxToWrite boxes[MOST_BOXES];
        for (int i = 0; i < MOST_BOXES; i++)
            boxes[i] = random_box(view, random);
        g_autofree char *stem = g_strdup_printf(
            "p/%d/%s%d", folder, STEMS[random_below(random, G_N_ELEMENTS(STEMS))], number);
        g_autofree char *photo = g_strconcat(stem, ".jpg", NULL);
        g_autofree char *labels = g_strconcat(stem, ".xml", NULL);
        g_autoptr(GString) xml = g_string_new(NULL);
        write_voc(xml,
                  &(PhotoToWrite){photo, view.width, view.height, boxes,
                                  .box_count = random_below(random, MOST_BOXES + 1)},
                  CLASSES);
        write_photo(photo, view);
        cr_assert(g_file_set_contents_full(labels, xml->str, -1, 0, 0666, NULL));
    }
}

static void assert_folders_whole_and_nothing_moved(json_t *now, const json_t *before, int seed)
{
    json_auto_t *part_of_folder = json_object();
    for (void *at = json_object_iter(now); at; at = json_object_iter_next(now, at)) {
        const char *path = json_object_iter_key(at);
        g_autofree char *folder = g_path_get_dirname(path);
        json_t *part = json_object_get(json_object_iter_value(at), "split");
        const json_t *was = json_object_get(json_object_get(before, path), "split");
        const json_t *mates = json_object_get(part_of_folder, folder);
        cr_assert(json_is_string(part), "seed %d: %s has no part", seed, path);
        cr_assert(!was || json_equal(part, was), "seed %d: %s moved", seed, path);
        cr_assert(!mates || json_equal(part, mates), "seed %d: %s was parted", seed, folder);
        json_object_set(part_of_folder, folder, part);
    }
}

Test(properties, as_a_dataset_grows_no_photo_moves_and_no_group_is_parted)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        Random random = {seed};
        shell_ok("rm -rf p cit.db");
        json_auto_t *before = json_object();
        const int train = 1 + random_below(&random, 9), val = 1 + random_below(&random, 3);
        for (int round = 0, count = 0; round < 3; round++) {
            const int end = count + (round ? 1 + random_below(&random, 8) : 12);
            add_photos(count, end, 8 + 3 * round, &random);
            count = end;
            shell_ok("cit-ingest p && cit-split --ratio %d:%d:1 --group-by folder --seed %d", train,
                     val, seed);
            json_t *now = listing("");
            cr_assert_eq(json_object_size(now), (size_t)count);
            assert_folders_whole_and_nothing_moved(now, before, seed);
            json_decref(before);
            before = now;
        }
    }
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

// A line a photo, in the order of their names. YOLO has no place for `difficult` and fractions.
static void write_summary(const char *file, const char *options, bool yolo)
{
    json_auto_t *photos = listing(options);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (void *at = json_object_iter(photos); at; at = json_object_iter_next(photos, at)) {
        const json_t *photo = json_object_iter_value(at), *boxes = json_object_get(photo, "boxes");
        GString *line = g_string_new(strrchr(json_object_iter_key(at), '/'));
        g_string_append_printf(line, " %s %s %gx%g", text_at(photo, "state"),
                               text_at(photo, "split"), number_at(photo, "width"),
                               number_at(photo, "height"));
        for (size_t i = 0; i < json_array_size(boxes); i++) {
            const json_t *box = json_array_get(boxes, i);
            g_string_append_printf(line, " [%s %.3f %.3f %.3f %.3f]", text_at(box, "class"),
                                   number_at(box, "xmin"), number_at(box, "ymin"),
                                   number_at(box, "xmax"), number_at(box, "ymax"));
            if (!yolo)
                g_string_append_printf(line, " %d %g",
                                       json_is_true(json_object_get(box, "difficult")),
                                       number_at(box, "occlusion"));
        }
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    }
    g_ptr_array_sort(lines, by_text);
    g_ptr_array_add(lines, NULL);
    g_autofree char *text = g_strjoinv("\n", (char **)lines->pdata);
    write_text(file, text);
}

Test(properties, every_export_reads_back_as_the_dataset)
{
    static const char *const formats[] = {"yolo", "voc", "coco"};
    for (int seed = 0; seed < SEEDS; seed++) {
        shell_ok("rm -rf p cit.db");
        add_photos(0, 10, 3, &(Random){seed});
        shell_ok("cit-ingest p && cit-split --seed %d && cit-tag", seed);
        for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
            shell_ok("rm -f b.db && cit-export --format %s --out out && export CIT_DB=b.db &&"
                     " cit-ingest --strict out && cit-split --strict --from out && cit-tag",
                     formats[i]);
            write_summary("before", "", i == 0);
            write_summary("after", "--db b.db", i == 0);
            const Outcome difference = shell("diff before after");
            cr_assert_eq(difference.status, 0, "seed %d, %s:\n%s", seed, formats[i],
                         difference.out);
        }
    }
}
