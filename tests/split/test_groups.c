// Rendered scenes are cut into frames, tiles and altered copies, under all sorts of names.
#include "base/files.h"
#include "db/sql.h"
#include "image/decode.h"
#include "image/encode.h"
#include "image/fingerprint.h"
#include "image/scene.h"
#include "split/neighbours.h"
#include "tests/ingest/folder.h"

TestSuite(groups, .init = sandbox_enter, .fini = sandbox_leave);

static Scene scene_number(int number, int width, int height)
{
    Scene scene;
    Random random = random_stream(7, number);
    cr_assert(scene_render(&scene, width, height, SCENE_LEAFY, &random, &(Error){0}));
    return scene;
}

static void save(const char *stem, const Image *image, const char *boxes)
{
    g_autofree char *photo = g_strdup_printf("photos/%s.jpg", stem);
    g_autofree char *labels = g_strdup_printf("photos/%s.xml", stem);
    g_autofree char *size = g_strdup_printf("%d %d", image->width, image->height);
    write_voc_file(labels, size, boxes);
    Error error;
    g_autoptr(GBytes) jpeg = image_encode_jpeg(image, 88, NULL, &error);
    cr_assert(file_write(photo, g_bytes_get_data(jpeg, NULL), g_bytes_get_size(jpeg), &error));
}

static void add_box(GString *boxes, Box box)
{
    g_string_append_printf(boxes, "%sripe %.0f %.0f %.0f %.0f", boxes->len ? ", " : "", box.xmin,
                           box.ymin, box.xmax, box.ymax);
}

typedef struct {
    int x, y, side; // of a square of the scene
    double degrees; // that it is turned by, with black corners
} Cut;

static void save_cut(const char *stem, const Scene *scene, Cut cut)
{
    const double cosine = cos(cut.degrees * M_PI / 180), sine = sin(cut.degrees * M_PI / 180);
    const double half = cut.side / 2.0;
    g_auto(Image) image = {cut.side, cut.side, g_malloc0(image_bytes(cut.side, cut.side))};
    for (int y = 0; y < cut.side; y++)
        for (int x = 0; x < cut.side; x++) {
            const double u = half + cosine * (x + 0.5 - half) - sine * (y + 0.5 - half);
            const double v = half + sine * (x + 0.5 - half) + cosine * (y + 0.5 - half);
            if (fmin(u, v) >= 0 && fmax(u, v) < cut.side)
                memcpy(image_pixel(&image, x, y),
                       image_pixel(&scene->image, cut.x + (int)u, cut.y + (int)v), PIXEL_BYTES);
        }
    g_autoptr(GString) boxes = g_string_new("");
    for (int i = 0; i < scene->fruit_count; i++) {
        const Box box = box_transform(scene->fruit[i].box, 1, 1, -cut.x, -cut.y);
        const double u = (box.xmin + box.xmax) / 2 - half, v = (box.ymin + box.ymax) / 2 - half;
        const Box shown =
            box_clip(box_transform(box, 1, 1, cosine * u + sine * v - u, cosine * v - sine * u - v),
                     (Box){0, 0, cut.side, cut.side});
        if (fmin(box_width(shown), box_height(shown)) > 4)
            add_box(boxes, shown);
    }
    save(stem, &image, boxes->str);
}

// Names hold S for the source, N for the piece in it and G for the piece among all.
static char *name_of(const char *scheme, int source, int piece, int pieces)
{
    GString *name = g_string_new("");
    for (const char *at = scheme; *at; at++)
        if (*at == 'S' || *at == 'N' || *at == 'G')
            g_string_append_printf(name, "%d",
                                   *at == 'S'   ? source
                                   : *at == 'N' ? piece
                                                : source * pieces + piece);
        else
            g_string_append_c(name, *at);
    return g_string_free(name, FALSE);
}

static void save_pieces(const char *scheme, int sources, const Cut *cuts, int pieces)
{
    for (int source = 0; source < sources; source++) {
        Scene scene = scene_number(source, 384, 384);
        for (int piece = 0; piece < pieces; piece++) {
            g_autofree char *stem = name_of(scheme, source, piece, pieces);
            save_cut(stem, &scene, cuts[piece]);
        }
        image_clear(&scene.image);
    }
}

static int64_t group_of(const char *stem)
{
    g_autofree char *sql =
        g_strdup_printf("SELECT group_id FROM placements JOIN photos ON id = photo_id"
                        " WHERE path = 'photos/%s.jpg' AND split_id = (SELECT max(id) FROM splits)",
                        stem);
    return query_number(sql);
}

static int groups_after(const char *command)
{
    g_autoptr(json_t) split = parsed(shell_ok("cit-ingest photos >&2 && %s --json", command));
    return (int)number_at(split, "groups");
}

// Each source is one group, and no more.
static int screened_out(void)
{
    g_autoptr(json_t) screened = parsed(shell_ok("cit-screen -n --only duplicates --json"));
    return (int)json_array_size(json_object_get(screened, "excluded"));
}

static void check_pieces(const char *scheme, int sources, const Cut *cuts, int pieces)
{
    shell_ok("rm -rf photos cit.db");
    save_pieces(scheme, sources, cuts, pieces);
    cr_assert_eq(groups_after("cit-split"), sources, "%s", scheme);
    for (int i = 0; i < sources * pieces; i++) {
        g_autofree char *first = name_of(scheme, i / pieces, 0, pieces);
        g_autofree char *stem = name_of(scheme, i / pieces, i % pieces, pieces);
        cr_assert_eq(group_of(stem), group_of(first), "%s", stem);
    }
}

static void check_tiles(const char *scheme, int sources, int side, int step)
{
    Cut tiles[9];
    for (int i = 0; i < 9; i++)
        tiles[i] = (Cut){i % 3 * step, i / 3 * step, side, 0};
    check_pieces(scheme, sources, tiles, 9);
}

Test(groups, names_sort_by_their_numbers)
{
    cr_assert(names_compare("f9.jpg", "f10.jpg") < 0 && names_compare("f010", "f9") > 0);
    cr_assert(names_compare("a2_10", "a10_2") < 0 && names_compare("x0", "x160") < 0);
    cr_assert_eq(names_compare("a007b", "a7b"), 0);
}

Test(groups, frames_of_one_video_stay_together_whatever_their_names)
{
    Cut frames[5];
    for (int i = 0; i < 5; i++)
        frames[i] = (Cut){40 * i, 90 + i % 3 * 5, 192, 0};
    check_pieces("G", 6, frames, 5);
    check_pieces("walkS/N", 6, frames, 5);
    check_pieces("N-of-S", 6, frames, 5);
}

Test(groups, close_frames_are_all_scored_and_their_copies_once)
{
    const Cut frames[] = {{0, 90, 192, 0}, {12, 92, 192, 0}, {24, 90, 192, 0}};
    save_pieces("walkS/N", 2, frames, 3);
    shell_ok("cit-ingest photos");
    cr_assert_gt(screened_out(), 0, "they are near-duplicates");
    shell_ok("cit-export --format voc --size 160 --out small && cit-ingest small && cit-split "
             "--ratio 1:0:0 && cit-train --epochs 1 --size 64 --weights none");
    g_autoptr(json_t) scores = parsed(shell_ok("cit-eval --split train --json"));
    cr_assert_eq(number_at(scores, "photos"), 6);
    cr_assert_eq(number_at(scores, "repeated"), 6);
}

Test(groups, tiles_stay_together_whether_they_overlap_or_abut)
{
    check_tiles("dji_S-N", 5, 192, 96);
    check_tiles("tG", 5, 140, 122);
    check_tiles("tree S (N)", 7, 128, 128);
}

Test(groups, turned_copies_join_their_source)
{
    const Cut copies[] = {{0, 0, 384, 0}, {0, 0, 384, 15}, {30, 30, 320, -40}};
    check_pieces("img_S_rotN", 6, copies, 3);
    check_pieces("rotN/img_S", 6, copies, 3);
}

Test(groups, a_burst_is_found_by_its_times_and_confirmed_by_its_pixels)
{
    const Cut burst[] = {{0, 0, 256, 0}, {70, 20, 256, 3}};
    save_pieces("pNxS", 12, burst, 2);
    cr_assert_eq(groups_after("cit-split"), 24, "these names do not bring them together");
    shell_ok("rm cit.db && cit-ingest photos");
    Error error;
    g_autoptr(Db) db = db_open("cit.db", DB_EXISTING, &error);
    db_run(db, "UPDATE pictures SET taken_ms = (SELECT 1000 + 900 * CAST(substr(path, 11) AS INT)"
               " FROM photos WHERE picture_hash = hash)");
    cr_assert(db_ok(db, &error));
    cr_assert_eq(groups_after("cit-split"), 12);
}

Test(groups, a_tile_that_touches_none_joins_its_family_only_if_the_pixels_bear_the_names_out)
{
    const Cut tiles[] = {{0, 0, 160, 0}, {60, 0, 160, 0}, {0, 220, 160, 0}, {220, 220, 160, 0}};
    check_pieces("treeS_N", 8, tiles, 4);
    shell_ok("rm cit.db photos/*_1.*");
    cr_assert_eq(groups_after("cit-split"), 24);
}

Test(groups, a_cameras_counter_ties_nothing)
{
    save_pieces("img_40S", 30, &(Cut){0, 0, 384, 0}, 1);
    cr_assert_eq(groups_after("cit-split"), 30);
}

// A scene's fruit with its leaves, as a disc.
static void paste_fruit(Image *photo, int number, int left, int top, int side)
{
    Scene scene = scene_number(100 + number, 256, 256);
    const Box box = scene.fruit[0].box;
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++)
            if (hypot(2 * x + 1 - side, 2 * y + 1 - side) < side)
                memcpy(image_pixel(photo, left + x, top + y),
                       image_pixel(&scene.image, (int)(box.xmin + x * box_width(box) / side),
                                   (int)(box.ymin + y * box_height(box) / side)),
                       PIXEL_BYTES);
    image_clear(&scene.image);
}

static void save_on_background(const char *stem, bool plain, int fruit, int left, int side)
{
    enum { TOP = 70 };
    g_auto(Image) photo = scene_number(0, 256, 192).image;
    for (int y = 0; plain && y < photo.height; y++)
        memset(image_pixel(&photo, 0, y), 120 + y / 2, image_bytes(photo.width, 1));
    paste_fruit(&photo, fruit, left, TOP, side);
    g_autoptr(GString) boxes = g_string_new("");
    add_box(boxes, (Box){left, TOP, left + side, TOP + side});
    save(stem, &photo, boxes->str);
}

Test(groups, different_fruit_before_one_background_are_different_photos)
{
    for (int plain = 0; plain < 2; plain++) {
        shell_ok("rm -rf photos cit.db");
        for (int i = 0; i < 12; i++) {
            g_autofree char *stem = g_strdup_printf("belt%d", i);
            save_on_background(stem, plain, i, 100 + i % 3, 48);
        }
        save_on_background("belt3 later", plain, 3, 160, 48);
        cr_assert_eq(groups_after("cit-split"), 12);
        cr_assert_eq(group_of("belt3"), group_of("belt3 later"), "the same fruit, further on");
        cr_assert_eq(screened_out(), 0);
        shell_ok("cit-export --format voc --size 200 --out small && cit-ingest small");
        cr_assert_eq(screened_out(), 13, "resized copies are still found");
        shell_ok("rm -r small cit.db photos/*.xml && cit-ingest photos");
        cr_assert_eq(screened_out(), 0, "nor does it take boxes");
    }
}

Test(groups, berries_before_one_background_are_different_photos_but_for_their_copies)
{
    for (int plain = 0; plain < 2; plain++) {
        shell_ok("rm -rf photos small cit.db");
        for (int i = 0; i < 12; i++) {
            g_autofree char *stem = g_strdup_printf("belt%d", i);
            save_on_background(stem, plain, i, 100 + 3 * i, 10);
        }
        cr_assert_eq(groups_after("cit-split"), 12);
        cr_assert_eq(screened_out(), 0);
        shell_ok("cit-export --format voc --size 384 --out small && cit-ingest small");
        cr_assert_eq(screened_out(), 12, "plain %d", plain);
    }
}

// As in a dataset that has only the copy: at `long_side`, and recompressed.
static bool matches_copy(const Fingerprint *fingerprint, const char *path, int long_side)
{
    g_auto(Image) smaller = {0}, copy = {0};
    PhotoInfo info;
    Error error;
    cr_assert(photo_load(path, long_side, &smaller, &info, &error));
    g_autoptr(GBytes) jpeg = image_encode_jpeg(&smaller, 70, NULL, &error);
    cr_assert(photo_decode(jpeg, 0, &copy, &info, &error));
    const Grey grey = grey_of_image(&copy);
    Signature signature;
    Thumbnail thumbnail;
    quality_measure(&grey, &(Quality){0}, &signature);
    thumbnail_make(&grey, &thumbnail);
    g_free(grey.pixels);
    uint8_t whole[sizeof fingerprint->whole];
    fingerprint_whole(&signature, whole);
    return fingerprint_may_match(fingerprint, whole) &&
           fingerprint_matches(fingerprint, &thumbnail);
}

Test(groups, a_fingerprint_knows_a_resized_copy_but_not_another_fruit_in_its_place)
{
    for (int plain = 0; plain < 2; plain++) {
        save_on_background("trained", plain, 0, 100, 48);
        g_auto(Image) photo = {0};
        cr_assert(photo_load("photos/trained.jpg", 0, &photo, &(PhotoInfo){0}, &(Error){0}));
        const Fingerprint known = fingerprint_of_image(1, &photo, &(Box){100, 70, 148, 118}, 1);
        cr_assert(matches_copy(&known, "photos/trained.jpg", 192));
        cr_assert(matches_copy(&known, "photos/trained.jpg", 500));
        for (int fruit = 1; fruit < 6; fruit++) {
            save_on_background("other", plain, fruit, 100, 48);
            cr_assert_not(matches_copy(&known, "photos/other.jpg", 0));
        }
    }
}

// A dark berry on a grey tray.
static void save_berry(const char *stem, int left, int grey)
{
    g_auto(Image) photo = {640, 480, g_malloc(image_bytes(640, 480))};
    memset(photo.pixels, 90, image_bytes(640, 480));
    for (int y = 200; y < 216; y++)
        memset(image_pixel(&photo, left, y), grey, image_bytes(16, 1));
    save(stem, &photo, "");
}

Test(groups, a_fingerprint_tells_berries_on_a_plain_ground_apart)
{
    save_berry("trained", 300, 70);
    g_auto(Image) photo = {0};
    cr_assert(photo_load("photos/trained.jpg", 0, &photo, &(PhotoInfo){0}, &(Error){0}));
    const Fingerprint known = fingerprint_of_image(1, &photo, &(Box){300, 200, 316, 216}, 1);
    cr_assert(matches_copy(&known, "photos/trained.jpg", 400));
    save_berry("lighter", 300, 80);
    cr_assert_not(matches_copy(&known, "photos/lighter.jpg", 0));
    save_berry("aside", 306, 70);
    cr_assert_not(matches_copy(&known, "photos/aside.jpg", 0));
}

enum { FRAME = 128, PACE = 32, FRAMES = 70 };

static void save_long_video(void)
{
    enum { SCENE = 256 };
    Scene row = {.image = {FRAMES * PACE + SCENE, SCENE, NULL}};
    row.image.pixels = g_malloc0(image_bytes(row.image.width, SCENE));
    for (int left = 0; left < row.image.width; left += SCENE) {
        g_auto(Image) tree = scene_number(left, SCENE, SCENE).image;
        for (int y = 0; y < SCENE; y++)
            memcpy(image_pixel(&row.image, left, y), image_pixel(&tree, 0, y),
                   image_bytes(MIN(SCENE, row.image.width - left), 1));
    }
    for (int i = 0; i < FRAMES; i++) {
        g_autofree char *stem = g_strdup_printf("%d", i);
        save_cut(stem, &row, (Cut){i * PACE, 60 + i % 2 * 3, FRAME, 0});
    }
    image_clear(&row.image);
}

Test(groups, one_long_video_is_cut_into_stretches_that_share_nothing)
{
    save_long_video();
    g_autoptr(json_t) split =
        parsed(shell_ok("cit-ingest photos >&2 && cit-split --strict --json"));
    const double kept = FRAMES - number_at(json_object_get(split, "left_out"), "cut");
    cr_assert(kept >= FRAMES - 10);
    cr_assert_float_eq(number_at(split, "train") / kept, 0.7, 0.03);
    cr_assert_float_eq(number_at(split, "test") / kept, 0.1, 0.03);
    const int64_t closest = query_number(
        "WITH frames AS (SELECT CAST(substr(path, 8) AS INT) AS n, part FROM placements"
        " JOIN photos ON id = photo_id)"
        " SELECT min(abs(a.n - b.n)) FROM frames a, frames b WHERE a.part <> b.part");
    cr_assert_geq(closest * PACE, FRAME);
    // With one photo more, the overlaps are found afresh.
    write_labelled("photos/other", 1, "ripe 20 10 60 50");
    assert_contains(shell_ok("cit-split --strict").out, "with 1 new photo");
    cr_assert_not(strstr(shell_ok("cit-check --json").out, "\"kind\":\"leak\""));
    assert_contains(shell_ok("cit-split --new --folds 4 --strict").out, "6 groups");
    shell_ok("rm cit.db photos/other.* photos/??.* && cit-ingest photos");
    assert_contains(shell("cit-split").err, "would leave a part empty");
}

Test(groups, self_training_leaves_out_the_frames_at_a_cut)
{
    save_long_video();
    shell_ok("rm photos/*[13579].xml && cit-ingest photos && cit-split --strict");
    const int64_t inside_train =
        query_number("WITH train AS (SELECT CAST(substr(path, 8) AS INT) AS n FROM placements"
                     " JOIN photos ON id = photo_id WHERE part = 'train')"
                     " SELECT count(*) FROM train a, train b WHERE b.n = a.n + 2");
    for (int frame = 0; frame < FRAMES; frame += 2) {
        g_autofree char *path = g_strdup_printf("photos/%d.xml", frame);
        write_voc_file(path, "128 128", "ripe 20 10 60 50");
    }
    const char *said = shell_ok("cit-train --weights none --size 64 --epochs 1").err;
    const char *count = strstr(said, "Left out the ");
    cr_assert(count, "%s", said);
    // One more may lie at each end of train's stretch.
    const int64_t candidates = g_ascii_strtoll(count + strlen("Left out the "), NULL, 10);
    cr_assert(candidates >= inside_train && candidates <= inside_train + 2, "%s %ld", said,
              inside_train);
}

Test(groups, an_earlier_split_stays_and_its_leaks_are_named)
{
    const Cut halves[] = {{0, 90, 192, 0}, {96, 90, 192, 0}};
    save_pieces("treeS-N", 6, halves, 2);
    cr_assert_eq(groups_after("cit-split --counts 7:3:2 --group-by none"), 12);
    g_autoptr(json_t) check = parsed(shell_ok("cit-check --json"));
    int leaks = 0;
    size_t i;
    const json_t *problem;
    json_array_foreach(json_object_get(check, "problems"), i, problem) leaks +=
        g_str_equal(json_string_value(json_object_get(problem, "kind")), "leak");
    cr_assert_gt(leaks, 0);
    cr_assert_eq(leaks, query_number("SELECT count(*) FROM (SELECT 1 FROM placements JOIN photos"
                                     " ON id = photo_id GROUP BY substr(path, 1, 12)"
                                     " HAVING count(DISTINCT part) = 2)"));
    assert_contains(shell_ok("cit-split").out, "unchanged");
}

Test(groups, rules_add_to_the_default_and_none_leaves_exact_copies)
{
    static const char *const stems[] = {"a/t1-x", "a/t2-x", "b/t2-y", "e/u", "f/v"};
    for (int i = 0; i < (int)G_N_ELEMENTS(stems); i++) {
        g_autofree char *stem = g_strconcat("photos/", stems[i], NULL);
        write_labelled(stem, i + 1, "ripe 20 10 60 50");
    }
    write_photo("photos/c/t3-y.jpg", (PatternView){.seed = 3, .quality = 70});
    shell_ok("cd photos && cp b/t2-y.xml c/t3-y.xml && mkdir d && cp a/t1-x.jpg d/other.jpg"
             " && cp a/t1-x.xml d/other.xml");
#define BY "cit-split --new --group-by "
    cr_assert_eq(groups_after("cit-split"), 5);
    cr_assert_eq(groups_after(BY "none"), 6);
    cr_assert_eq(groups_after(BY "folder"), 4);
    cr_assert_eq(groups_after(BY "none --group-by folder"), 5);
    cr_assert_eq(groups_after(BY "'^t[0-9]'"), 4);
    cr_assert_eq(group_of("a/t2-x"), group_of("c/t3-y"));
    cr_assert_eq(groups_after(BY "'^t.-(.)'"), 4);
    cr_assert_eq(group_of("a/t1-x"), group_of("a/t2-x"));
    assert_contains(shell(BY "tree").err, "matches no photo");
}
