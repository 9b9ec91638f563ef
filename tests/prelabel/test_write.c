// What cit-prelabel writes, where, and what it leaves alone.
#include "annotate/prelabel/prelabel_file.h"
#include "tests/prelabel/labelimg.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/xattr.h>

#define OLD "ripe 20 10 60 50"

static void enter(void)
{
    sandbox_enter();
    write_photo("photos/a.jpg", (PatternView){.seed = 1});
    write_photo("photos/b.jpg", (PatternView){.seed = 2});
}

TestSuite(prelabel_write, .init = enter, .fini = sandbox_leave);

Test(prelabel_write, boxes_are_the_integers_that_labelimg_keeps)
{
    Detection items[] = {{.box = {0.2, 0, 30.5, 120}},
                         {.box = {0, 50, 1.4, 60}},
                         {.box = {10.4, 10.6, 159.7, 20.2}, .class_index = 1}};
    Detections found = {items, 3};
    prelabel_round_boxes(&found, 160, 120);
    g_autoptr(GBytes) text = prelabel_text((PhotoToWrite){"photos/a.jpg", 160, 120, .model = "m"},
                                           found, (const char *[]){"a & b", "<c>"});
    cr_assert(prelabel_file_write("photos/a.xml", text, &(Marker){0}, &(Error){0}));
    cr_assert_eq(prelabel_file_examine("photos/a.xml"), PRELABEL_AS_WRITTEN);
    shell_ok("cit-ingest photos");
    save_in_labelimg("photos/a.xml", SAVE_UNTOUCHED);
    shell_ok("cit-ingest");
    assert_photo("photos/a.jpg", "prelabelled", "a & b 1 1 31 120, <c> 10 11 160 20");
}

Test(prelabel_write, the_starter_draws_what_cit_detect_finds_under_the_commonest_class)
{
    shell_ok("cit-synth new --count 1 --size 320 && rm new/*.xml");
    write_labelled("photos/c", 3, "pear 5 5 20 20, Quince 30 30 50 50, quince 60 60 80 80");
    shell_ok("cit-ingest photos");
    const Outcome outcome = shell_ok("cit-prelabel new --json");
    assert_contains(outcome.err, "Using the starter model");
    assert_contains(outcome.err, "labelImg new cit-classes.txt new\n");
    cr_assert_str_eq(shell_ok("cat cit-classes.txt").out, "pear\nQuince\n");
    assert_photo("photos/a.jpg", "unlabelled", NULL);

    g_autoptr(json_t) line = parsed(outcome), stored = listed("new/scene0001.jpg");
    g_autoptr(json_t) detected = parsed(shell_ok("cit-detect new --thorough --json"));
    const json_t *found = json_object_get(detected, "boxes");
    const json_t *boxes = json_object_get(stored, "boxes");
    cr_assert_str_eq(text_at(line, "labels"), "new/scene0001.xml");
    cr_assert_str_eq(text_at(stored, "state"), "prelabelled");
    cr_assert_gt(json_array_size(found), 0);
    cr_assert_eq(json_array_size(json_object_get(line, "boxes")), json_array_size(found));
    for (size_t i = 0; i < json_array_size(found); i++) {
        cr_assert_str_eq(text_at(json_array_get(boxes, i), "class"), "Quince");
        bool written = false;
        for (size_t n = 0; n < json_array_size(boxes); n++)
            written |= fabs(number_at(json_array_get(boxes, n), "xmax") -
                            number_at(json_array_get(found, i), "xmax")) < 0.51;
        cr_assert(written);
    }
}

Test(prelabel_write, a_given_class_is_remembered_and_the_class_list_only_grows)
{
    write_text("cit-classes.txt", "lemon\r\nmine");
    shell_ok("cit-synth new --count 2 --size 320 && rm new/*.xml");
    shell_ok("cit-prelabel new/scene0001.jpg --class ' blood  orange' && cit-prelabel new");
    shell_ok("grep -q '>blood orange<' new/scene0002.xml && cit-ingest . --strict");
    cr_assert_str_eq(shell_ok("cat cit-classes.txt").out, "lemon\r\nmine\nblood orange\n");
}

Test(prelabel_write, only_files_that_are_as_cit_wrote_them_are_replaced)
{
    const char *stems[] = {"fresh", "edited", "resaved", "verified", "commented", "tagged"};
    for (size_t i = 0; i < G_N_ELEMENTS(stems); i++) {
        g_autofree char *photo = g_strdup_printf("photos/%s.jpg", stems[i]);
        g_autofree char *labels = g_strdup_printf("photos/%s.xml", stems[i]);
        write_photo(photo, (PatternView){.seed = 10 + (int)i});
        write_prelabel(labels, "older", OLD);
    }
    write_labelled("photos/own", 3, OLD);
    write_text("photos/a.xml", "<annotation><object>");
    write_text("photos/b.xml", "<gpx></gpx>");
    shell_ok("cit-ingest photos");
    write_text("shares.csv", "photo,xmin,ymin,xmax,ymax,occlusion\ntagged,20,10,60,50,0.5\n");
    shell_ok("cit-tag --from shares.csv && sed -i 's/>20</>22</' photos/edited.xml");
    shell_ok("echo '<!-- ask Monday -->' >> photos/commented.xml");
    save_in_labelimg("photos/resaved.xml", SAVE_UNTOUCHED);
    save_in_labelimg("photos/verified.xml", SAVE_VERIFIED);
    shell_ok("cp -r photos before");

    const Outcome outcome = shell("cit-prelabel --strict");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.out, "Pre-labelled 1 photo ");
    assert_contains(outcome.err, "left as they are: 3.");
    assert_contains(outcome.err, "photos/resaved.jpg keeps");
    assert_contains(outcome.err, "photos/b.jpg is not pre-labelled");
    cr_assert_str_eq(
        shell("diff -rq before photos").out,
        "Only in photos: cit.prelabel\nFiles before/fresh.xml and photos/fresh.xml differ\n");
    shell_ok("grep -q 'the starter model' photos/fresh.xml");
}

Test(prelabel_write, a_new_dataset_knows_an_untouched_save_in_a_plain_copy_of_its_folder)
{
    shell_ok("cit-synth made --count 3 --size 320 && rm made/*.xml && cit-prelabel made && cp -r "
             "made new");
    const Save saves[] = {SAVE_UNTOUCHED, SAVE_WITH_NEW_BOX, SAVE_VERIFIED};
    for (int i = 0; i < 3; i++) {
        shell_ok("cp new/scene000%d.xml saved", i + 1);
        save_in_labelimg("saved", saves[i]);
        shell_ok("cat saved >new/scene000%d.xml", i + 1); // in place, as LabelImg saves
    }
    shell_ok("! grep -q prelabel new/*.xml && rm cit.db && cit-ingest new");
    cr_assert_str_eq(shell_ok("cit-list --paths --state prelabelled").out, "new/scene0001.jpg\n");
    shell_ok("cit-prelabel --accept new && touch new/* && cit-ingest");
    assert_photo("new/scene0001.jpg", "labelled", NULL);
    shell_ok("rm cit.db && cit-ingest new");
    assert_photo("new/scene0001.jpg", "labelled", NULL);
}

static void write_row_of_boxes(const char *path, int count)
{
    Detection boxes[16];
    for (int i = 0; i < count; i++)
        boxes[i] = (Detection){{5 + 13 * i, 7, 16 + 13 * i, 20 + i}, .class_index = i % 2};
    g_autoptr(GBytes) text =
        prelabel_text((PhotoToWrite){"photos/a.jpg", 160, 120, .model = "m"},
                      (Detections){boxes, count}, (const char *[]){"ripe", "unripe"});
    cr_assert(prelabel_file_write(path, text, &(Marker){0}, &(Error){0}));
    cr_assert_eq(prelabel_file_examine(path), PRELABEL_AS_WRITTEN);
}

Test(prelabel_write, an_untouched_save_that_is_moved_alone_keeps_its_attribute)
{
    if (setxattr("photos/a.jpg", "user.probe", "", 0, 0) != 0)
        cr_skip_test("this file system has no extended attributes");
    write_row_of_boxes("photos/a.xml", 2);
    shell_ok("cit-ingest photos && cit-export --format voc --state prelabelled --out e");
    for (const char **file = (const char *[]){"photos/a.xml", "e/Annotations/a.xml", NULL}; *file;
         file++) {
        shell_ok("cp %s saved", *file);
        save_in_labelimg("saved", SAVE_UNTOUCHED);
        shell_ok("cat saved >%s && mkdir -p m && mv %s m && cp photos/a.jpg m", *file, *file);
        shell_ok("rm cit.db && cit-ingest m");
        assert_photo("m/a.jpg", "prelabelled", NULL);
    }
}

static void assert_state_alone(const char *label_file, const char *state)
{
    shell_ok("rm -rf cit.db m && mkdir m && cp photos/a.jpg %s m && cit-ingest m", label_file);
    assert_photo("m/a.jpg", state, NULL);
}

Test(prelabel_write, an_untouched_save_that_is_copied_alone_shows_by_the_order_of_its_boxes)
{
    write_row_of_boxes("photos/a.xml", 11);
    save_in_labelimg("photos/a.xml", SAVE_UNTOUCHED);
    shell_ok("mkdir moved classed fewer && sed 's|<xmin>5<|<xmin>6<|' photos/a.xml >moved/a.xml"
             " && sed '0,/unripe/s//ripe/' photos/a.xml >classed/a.xml"
             " && sed '0,/<.object>/{/<object>/,$d}' photos/a.xml >fewer/a.xml");
    assert_state_alone("moved/a.xml", "labelled");
    assert_state_alone("classed/a.xml", "labelled");
    assert_state_alone("fewer/a.xml", "labelled");
    assert_state_alone("photos/a.xml", "prelabelled");

    shell_ok("cit-export --format voc --size 320 --state prelabelled --out draft");
    shell_ok("cit-prelabel --accept m && cit-export --format yolo --out done && cp m/a.xml .");
    assert_state_alone("a.xml", "labelled");
    assert_state_alone("done/labels/*/a.txt done/data.yaml", "labelled");
    save_in_labelimg("draft/Annotations/a.xml", SAVE_UNTOUCHED);
    assert_state_alone("draft/Annotations/a.xml", "prelabelled");
}

Test(prelabel_write, two_photos_of_one_stem_never_share_a_file)
{
    write_photo("photos/a.jpeg", (PatternView){.seed = 3});
    assert_contains(shell_ok("cit-prelabel photos").err, "photos/a.jpg is not pre-labelled");
    shell_ok("cit-prelabel");
    assert_photo("photos/a.jpeg", "prelabelled", NULL);
    assert_photo("photos/a.jpg", "unlabelled", NULL);
}

Test(prelabel_write, out_takes_the_files_and_keeps_a_persons)
{
    write_prelabel("photos/b.xml", "older", OLD);
    write_photo("photos/row 2/c.jpg", (PatternView){.seed = 3});
    write_voc_file("my drafts/a.xml", "160 120", OLD);
    assert_contains(shell_ok("cit-prelabel photos --out 'my drafts'").out,
                    "labelImg 'photos/row 2' 'my drafts/cit-classes.txt' 'my drafts'\n");
    assert_photo("photos/a.jpg", "labelled", OLD);
    shell_ok("cit-prelabel");
    cr_assert_str_eq(shell_ok("find . -type f -name '*.xml' | sort").out,
                     "./my drafts/a.xml\n./my drafts/b.xml\n./my drafts/c.xml\n");
    save_in_labelimg("my drafts/b.xml", SAVE_UNTOUCHED);
    save_in_labelimg("my drafts/c.xml", SAVE_WITH_NEW_BOX);
    shell_ok("cit-ingest");
    assert_photo("photos/b.jpg", "prelabelled", NULL);
    assert_photo("photos/row 2/c.jpg", "labelled", NULL);
}

Test(prelabel_write, out_mirrors_the_folders_of_namesakes)
{
    write_photo("photos/sub/a.jpg", (PatternView){.seed = 3});
    write_photo("photos/other/a.jpg", (PatternView){.seed = 4});
    shell_ok("mkdir work && cd work && cit-ingest ../photos && cit-prelabel ../photos/sub --out "
             "out && cit-prelabel "
             "../photos --out out"
             " && cit-prelabel --accept out/sub/a.xml");
    cr_assert_str_eq(shell_ok("find . -type f -name a.xml | sort").out,
                     "./work/out/a.xml\n./work/out/other/a.xml\n./work/out/sub/a.xml\n");
    assert_contains(shell_ok("cd work && cit-status").out, "1 labelled, 3 prelabelled");
    assert_contains(shell_ok("cd work && cit-list --state labelled").out, "photos/sub/a.jpg");
}

Test(prelabel_write, a_turned_photo_gets_upright_boxes)
{
    shell_ok("cp %s photos/turned.jpg && cit-prelabel photos --conf 0.01",
             source_path("tests/image/pictures/orientation-6.jpg"));
    g_autoptr(json_t) photo = listed("photos/turned.jpg");
    cr_assert_str_eq(text_at(photo, "state"), "prelabelled");
    shell_ok("grep -q '<width>%.0f<' photos/turned.xml", number_at(photo, "width"));
}

Test(prelabel_write, accepting_lasts_through_copies_saves_and_renames)
{
    write_prelabel("photos/a.xml", "older", OLD);
    write_prelabel("photos/b.xml", "older", OLD);
    write_photo("photos/c.jpg", (PatternView){.seed = 3});
    write_prelabel("photos/c.xml", "older", OLD);
    shell_ok("cit-ingest photos");
    save_in_labelimg("photos/b.xml", SAVE_UNTOUCHED);
    shell_ok("cp photos/b.xml saved");
    assert_contains(shell_ok("cit-prelabel --accept photos/a.jpg photos/b.xml").out, "of 2 photos");
    shell_ok("cmp photos/b.xml saved && touch photos/* && cit-ingest");
    assert_photo("photos/b.jpg", "labelled", OLD);
    shell_ok("cit-ingest --rename-class ripe=red && mv photos moved && cit-ingest moved");
    assert_photo("moved/b.jpg", "labelled", "red 20 10 60 50");
    assert_contains(shell_ok("cit-status").out, "2 kept, 0 moved, 0 deleted, 0 added; 0 given");
    shell_ok("rm cit.db && cit-ingest moved");
    assert_photo("moved/a.jpg", "labelled", OLD);
    assert_photo("moved/c.jpg", "prelabelled", OLD);
}

Test(prelabel_write, status_counts_the_corrections)
{
    write_prelabel("photos/a.xml", "older",
                   OLD ", ripe 70 60 110 100, ripe 1 80 20 100, ripe 120 5 150 30");
    write_prelabel("photos/b.xml", "older", OLD);
    write_labelled("photos/own", 3, OLD);
    shell_ok("cit-ingest photos");
    write_voc_file("photos/a.xml", "160 120",
                   "ripe 71 60 110 100, unripe 20 10 60 50, ripe 1 80 20 100, ripe 30 90 50 110, "
                   "ripe 130 90 150 110");
    g_autoptr(json_t) status = parsed(shell_ok("cit-ingest >&2 && cit-status --json"));
    g_autoptr(json_t) expected = json_pack("{si si si si si si}", "photos", 1, "kept", 2, "moved",
                                           1, "deleted", 1, "added", 2, "reclassed", 1);
    cr_assert(json_equal(json_object_get(status, "corrections"), expected));
}

Test(prelabel_write, the_starter_leaves_each_folder_the_class_that_it_was_given)
{
    shell_ok("cit-synth lemons --count 3 --size 320 && rm lemons/*.xml && mkdir oranges other && "
             "mv lemons/*2.jpg oranges && mv lemons/*3.jpg other && cit-prelabel other");
    shell_ok("cit-prelabel lemons --class lemon && cit-prelabel oranges --class orange");
    write_labelled("other/own", 3, "pear 5 5 20 20");
    shell_ok("cit-prelabel --next 3 --random && cit-prelabel");
    shell_ok("grep -q '>lemon<' lemons/*.xml && grep -q '>orange<' oranges/*.xml");
    shell_ok("grep -q '>pear<' other/scene0003.xml");
    shell_ok("cit-prelabel oranges --class lime && grep -q '>lime<' oranges/*.xml");
    shell_ok("cit-prelabel --out drafts && grep -qx lime drafts/cit-classes.txt");
}

Test(prelabel_write, labelimg_is_never_opened_above_other_photos)
{
    write_photo("photos/sub/a.jpg", (PatternView){.seed = 3});
    assert_contains(shell_ok("cit-prelabel photos").out,
                    ":\n  labelImg cit-picks/upper-1 cit-classes.txt cit-picks/upper-1\n"
                    "  labelImg photos/sub cit-classes.txt photos/sub\n");
    cr_assert_str_eq(shell_ok("ls cit-picks/upper-1").out, "a.jpg\na.xml\nb.jpg\nb.xml\n");
    shell_ok("test cit-picks/upper-1/a.xml -ef photos/a.xml");
}

Test(prelabel_write, the_printed_command_hands_labelimg_any_name)
{
    const char *names[] = {"-it's $(x) *", "tab\t'\\7!", "caf\xe9"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *photo = g_strdup_printf("%s/%zu.jpg", names[i], i);
        write_photo(photo, (PatternView){.seed = 3 + (int)i});
    }
    write_text("open",
               "labelImg() { ls \"$1\"/*.jpg \"$2\" \"$3\"/*.xml >/dev/null && echo ok; }\n");
    const Outcome outcome = shell_ok("cit-prelabel . | tee said");
    cr_assert(g_utf8_validate(outcome.out, -1, NULL));
    cr_assert_str_eq(shell_ok("grep '^  labelImg' said >>open && bash open").out,
                     "ok\nok\nok\nok\n");
}

Test(prelabel_write, heic_is_left_to_the_review_page)
{
    const Outcome outcome = shell_ok("cp %s photos/c.HEIC && cit-prelabel photos",
                                     source_path("tests/image/pictures/turned.heic"));
    assert_contains(outcome.err, "LabelImg does not: 1.");
    assert_photo("photos/c.HEIC", "prelabelled", NULL);
}

Test(prelabel_write, a_class_that_nobody_chose_or_used_is_pointed_out)
{
    assert_contains(shell_ok("cit-prelabel photos").out, "Their class is fruit; ");
    write_labelled("photos/own", 3, "fruit 5 5 20 20");
    cr_assert_null(strstr(shell_ok("cit-prelabel --class Fruit").out, "second class"));
    assert_contains(shell_ok("cit-prelabel --class 'blood orange'").out,
                    "`cit-ingest --rename-class 'fruit=blood orange'`");
    shell_ok("cit-ingest --rename-class 'fruit=blood orange'");
    cr_assert_null(strstr(shell_ok("cit-prelabel --class 'blood orange'").out, "second class"));
}

Test(prelabel_write, only_xml_files_are_ever_to_be_deleted)
{
    write_prelabel("photos/a.xml", "older", OLD);
    shell_ok("cit-ingest photos && cit-export --state prelabelled --format coco --out out");
    save_in_labelimg("photos/a.xml", SAVE_UNTOUCHED);
    assert_contains(shell_ok("cit-prelabel").err, "delete their XML files.");
    assert_contains(shell_ok("cit-prelabel out --db other.db").err, "pass them to --accept.\n");
}

Test(prelabel_write, prelabels_in_a_read_only_folder_are_accepted_but_not_replaced)
{
    prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE); // so that root's children heed permissions too
    write_prelabel("photos/a.xml", "older", OLD);
    shell_ok("cit-ingest photos && chmod a-w photos");
    const Outcome replaced = shell("cit-prelabel photos/a.jpg --out drafts");
    const Outcome accepted = shell("cit-prelabel --accept photos");
    shell_ok("chmod u+w photos");
    assert_contains(replaced.err, "allow writing in it");
    cr_assert_eq(accepted.status, 0, "%s", accepted.err);
    assert_photo("photos/a.jpg", "labelled", OLD);
}

Test(prelabel_write, a_random_sample_is_not_listed)
{
    const char *said = shell_ok("cit-prelabel photos --next 2 --random").out;
    cr_assert(g_str_has_prefix(said, "Pre-labelled 2 photos"), "%s", said);
    assert_contains(said, "the tag picked=1, and may join any part");
}
