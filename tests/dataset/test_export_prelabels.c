// An export must not turn a model's boxes into a person's.
#include "tests/prelabel/labelimg.h"

#define TWO "ripe 20 10 60 50, unripe 71 63 113 101"

static void set_up(void)
{
    sandbox_enter();
    write_photo("photos/a.jpg", (PatternView){.seed = 1});
    write_photo("photos/bare.jpg", (PatternView){.seed = 2});
    write_labelled("photos/own", 3, TWO);
    write_prelabel("photos/a.xml", "a \"model\"", TWO);
    write_prelabel("photos/bare.xml", "m", "");
    shell_ok("cit-ingest photos --db first.db");
}

TestSuite(export_prelabels, .init = set_up, .fini = sandbox_leave);

static void export_and_ingest(const char *options)
{
    shell_ok("cit-export --db first.db --state labelled,prelabelled --out out %s && "
             "rm -f cit.db && cit-ingest --strict out",
             options);
}

static void assert_state_of_a(const char *state, const char *boxes)
{
    shell_ok("cit-ingest");
    assert_photo("out/images/unsplit/a.jpg", state, boxes);
}

Test(export_prelabels, stay_prelabels_in_every_format_and_size)
{
    static const char *const options[] = {"yolo", "coco", "yolo --size 333x77",
                                          "coco --size 9001x17", "voc --size 97"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_autofree char *format = g_strconcat("--format ", options[i], NULL);
        export_and_ingest(format);
        cr_assert_str_eq(shell_ok("cit-list --paths --state prelabelled | sed 's|.*/||'").out,
                         options[i][0] == 'y' ? "a.jpg\n" : "a.jpg\nbare.jpg\n", "%s", format);
        cr_assert_eq(query_number("SELECT count(*) FROM revisions WHERE model = 'a \"model\"'"), 1);
        cr_assert_eq(query_number("SELECT count(*) FROM photo_states WHERE state = 'labelled'"), 1);
    }
}

Test(export_prelabels, a_changed_box_makes_them_a_persons)
{
    export_and_ingest("--format coco");
    shell_ok("sed -i 's/\\[20,10,/[21,10,/' out/annotations/*");
    assert_state_of_a("labelled", "ripe 21 10 61 50, unripe 71 63 113 101");
    shell_ok("rm -r out");
    export_and_ingest("--format yolo");
    shell_ok("sed -i 2d out/labels/unsplit/a.txt");
    assert_state_of_a("labelled", "ripe 20 10 60 50");
}

Test(export_prelabels, renaming_a_class_in_its_list_changes_no_box)
{
    export_and_ingest("--format coco");
    shell_ok("sed -i s/unripe/green/ out/annotations/* && rm cit.db && cit-ingest out");
    assert_state_of_a("prelabelled", "ripe 20 10 60 50, green 71 63 113 101");
    shell_ok("rm -r out");
    export_and_ingest("--format yolo");
    shell_ok("sed -i s/unripe/green/ out/data.yaml && rm cit.db && cit-ingest out");
    assert_state_of_a("prelabelled", "ripe 20 10 60 50, green 71 63 113 101");
    shell_ok("rm out/data.yaml");
    assert_state_of_a("prelabelled", "0 20 10 60 50, 1 71 63 113 101");
    shell_ok("sed -i s/^1/0/ out/labels/unsplit/a.txt");
    assert_state_of_a("labelled", NULL);
}

Test(export_prelabels, renumbering_the_classes_changes_no_box)
{
    export_and_ingest("--format coco");
    shell_ok("sed -i 's/\"id\":1,\"name/\"id\":0,\"name/; s/category_id\":1/category_id\":0/'"
             " out/annotations/* && rm cit.db && cit-ingest out");
    assert_state_of_a("prelabelled", TWO);
    shell_ok("rm -r out");
    export_and_ingest("--format yolo");
    shell_ok("sed -i s/^0/2/ out/labels/*/*.txt && sed -i 's/ 0:/ 2:/' out/data.yaml"
             " && rm cit.db && cit-ingest out");
    assert_state_of_a("prelabelled", TWO);
    shell_ok(": >out/labels/unsplit/a.txt");
    assert_state_of_a("labelled", "");
}

Test(export_prelabels, an_untouched_save_of_a_voc_export_is_no_persons_work)
{
    export_and_ingest("--format voc --size 97");
    save_in_labelimg("out/Annotations/a.xml", SAVE_UNTOUCHED);
    save_in_labelimg("out/Annotations/bare.xml", SAVE_UNTOUCHED);
    shell_ok("cp -r out copy && rm cit.db && cit-ingest copy");
    cr_assert_str_eq(shell_ok("cit-list --paths --state labelled").out,
                     "copy/JPEGImages/own.jpg\n");
}

Test(export_prelabels, a_yolo_file_holds_its_own_marker)
{
    export_and_ingest("--format yolo");
    shell_ok("mkdir alone && cp out/images/*/*.jpg out/labels/*/*.txt alone && rm cit.db"
             " && sort -r alone/a.txt | sed 's/$/\r/' >sorted && mv sorted alone/a.txt && "
             "cit-ingest alone");
    assert_photo("alone/a.jpg", "prelabelled", "1 71 63 113 101, 0 20 10 60 50");
    assert_photo("alone/bare.jpg", "unlabelled", NULL);
    assert_photo("alone/own.jpg", "labelled", NULL);
}

Test(export_prelabels, do_not_hide_a_persons_labels)
{
    export_and_ingest("--format yolo");
    write_voc_file("far/away/a.xml", "160 120", "pear 1 1 9 9");
    shell_ok("cit-ingest far");
    assert_state_of_a("labelled", "pear 1 1 9 9");
}
