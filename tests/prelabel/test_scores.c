// A pre-label's scores, and that they never decide whose labels these are.
#include "annotate/prelabel/prelabel_file.h"
#include "tests/prelabel/labelimg.h"

static void write_scored(void)
{
    Detection items[] = {{{20, 10, 60, 50}, .score = 0.87654}, {{70, 60, 110, 100}, .score = 0.05}};
    g_autoptr(GBytes) text = prelabel_text((PhotoToWrite){"photos/a.jpg", 160, 120, .model = "m"},
                                           (Detections){items, 2}, (const char *[]){"ripe"});
    cr_assert(prelabel_file_write("photos/a.xml", text, &(Marker){0}, &(Error){0}));
}

static void enter(void)
{
    sandbox_enter();
    write_photo("photos/a.jpg", (PatternView){.seed = 1});
    write_scored();
}

TestSuite(prelabel_scores, .init = enter, .fini = sandbox_leave);

static void assert_scores_kept(void)
{
    cr_assert_str_eq(shell_ok("grep '<score>' photos/a.xml | xargs").out,
                     "<score>0.877</score> <score>0.05</score>\n");
}

// In this dataset, and in a new one.
static void assert_state(const char *state)
{
    shell_ok("cit-ingest photos");
    assert_photo("photos/a.jpg", state, NULL);
    shell_ok("rm cit.db && cit-ingest photos");
    assert_photo("photos/a.jpg", state, NULL);
}

Test(prelabel_scores, a_file_with_scores_is_as_written_until_it_is_accepted)
{
    assert_scores_kept();
    cr_assert_eq(prelabel_file_examine("photos/a.xml"), PRELABEL_AS_WRITTEN);
    assert_state("prelabelled");
    shell_ok("cit-prelabel --accept photos");
    assert_scores_kept();
    cr_assert_eq(prelabel_file_examine("photos/a.xml"), PRELABEL_NOT_OURS);
    assert_state("labelled");
    shell_ok("cit-export --format voc --out out && ! grep -r '<score>' out");
}

Test(prelabel_scores, an_edit_counts_though_every_box_keeps_its_score)
{
    const char *edits[] = {"s/<xmin>20</<xmin>21</", "0,/>ripe</s//>unripe</",
                           "0,/<.object>/{/<object>/,/<.object>/d}"};
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        write_scored();
        assert_state("prelabelled");
        shell_ok("sed -i '%s' photos/a.xml && grep '<score>' photos/a.xml", edits[i]);
        assert_state("labelled");
    }
}

Test(prelabel_scores, losing_the_scores_or_the_marker_is_no_edit)
{
    shell_ok("sed -i '/<score>/d' photos/a.xml");
    assert_state("prelabelled");
    write_scored();
    shell_ok("sed '/<prelabel>/,/<.prelabel>/d' photos/a.xml > bare && mv bare photos/a.xml");
    assert_state("prelabelled");
}
