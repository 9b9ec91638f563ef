#include "tests/ingest/folder.h"
#include "tests/support/listing.h"

static const char first[] = "photos/scene0001.jpg";

static void set_up(void)
{
    sandbox_enter();
    ingest_scenes(3);
    label_first_scene();
    shell_ok("cit-tag");
}

TestSuite(tag, .init = set_up, .fini = sandbox_leave);

static Outcome read_table(const char *text)
{
    write_text("t.csv", text);
    return shell("cit-tag --from t.csv");
}

Test(tag, overlap_is_computed_and_occlusion_is_estimated_until_given)
{
    cr_assert_float_eq(listed_number(first, 0, "overlap"), 0.391, 0.003);
    cr_assert_eq(listed_number(first, 2, "overlap"), 0);
    cr_assert_geq(listed_number(first, 0, "occlusion"), 0);
    cr_assert_str_neq(listed_text(first, "subset"), "unknown");
    shell_ok("cit-tag --set occlusion=0 %s", first);
    cr_assert_str_eq(listed_text(first, "subset"), "overlap");
}

Test(tag, a_persons_values_win_survive_a_resave_and_can_be_taken_back)
{
    shell_ok("cit-tag --set occlusion=0");
    read_table("photo,xmin,ymin,xmax,ymax,occlusion,overlap\nscene0001,0,0,40,40,0.7,0.05\n");
    shell_ok("sed -i 's/<xmax>40/<xmax>41/' photos/scene0001.xml && cit-tag");
    cr_assert_eq(listed_number(first, 0, "xmax"), 41);
    cr_assert_eq(listed_number(first, 0, "overlap"), 0.05);
    cr_assert_str_eq(listed_text(first, "subset"), "severe-occlusion");
    shell_ok("cit-tag --set 'Subset=Severe overlap' --subset severe-occlusion");
    cr_assert_str_eq(listed_text(first, "subset"), "severe-overlap");
    shell_ok("cit-tag --set subset= --set overlap= photos");
    cr_assert_str_eq(listed_text(first, "subset"), "severe-occlusion");
    cr_assert_gt(listed_number(first, 0, "overlap"), 0.39);
}

Test(tag, thresholds_are_kept_with_the_dataset)
{
    shell_ok("cit-tag --set occlusion=0 --severe-above 35%% && cit-tag --hidden-from 0.2");
    cr_assert_str_eq(listed_text(first, "subset"), "severe-overlap");
    cr_assert_eq(shell("cit-tag --hidden-from 50").status, 2);
    assert_contains(shell_ok("cit-tag").out, "from 20%, and severely above 35%");
}

Test(tag, a_table_reads_the_same_however_it_was_saved)
{
    static const char *const tables[] = {
        "photo,xmin,ymin,xmax,ymax,occlusion\nphotos/scene0001.jpg,20,0,60,40,0.35",
        "\ufeffPhoto;X min;Y min;X max;Y "
        "max;Occlusion\r\nSCENE0001.JPG;20,0;0;60;40;0,35\r\n;;;;;\r\n",
        "sep=;\rShares, May\r\r;file;xmin;ymin;xmax;ymax;behind_leaves\r;scene0001;20;0;60;40;35 "
        "%\r",
        "File,may.xlsx,,,,\nphoto,xmin,ymin,xmax,ymax,occlusion\nscene0001,20.000,0,60,40,３５％\n",
        "photo,xmin,ymin,xmax,ymax,Occlusion (0-1)\nscene0001,20,0,60,40,0.35\n",
        "photo,xmin,ymin,xmax,ymax,Behind (leaves) [0–100]\nscene0001,20,0,60,40,35\n",
        "occlusion (%)\tImage\tx1\ty1\tx2\ty2\n35\tD:\\orchard\\scene0001.jpg\t21\t1\t60\t40\n",
        "photo,xmin,ymin,xmax,ymax,occlusion\n\"scene0001\", 0, 0, 40, "
        "40,n/a\n,20,0,60,40,\u00a035\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        const Outcome outcome = read_table(tables[i]);
        assert_contains(outcome.out, "fractions: 1, subsets: 0, tags: 0. Rows skipped: 0");
        cr_assert_eq(listed_number(first, 1, "occlusion"), 0.35, "table %zu", i);
        shell_ok("cit-tag --set occlusion=");
    }
    write_text("t.csv", tables[0]);
    shell_ok("iconv -t UTF-16 t.csv >wide.txt && cit-tag --from wide.txt");
    cr_assert_eq(listed_number(first, 1, "occlusion"), 0.35);
    assert_contains(shell_ok("cit-tag --from t.csv").out, "fractions: 0,");
}

Test(tag, tags_that_look_the_same_are_one)
{
    read_table("photo,anne\u0301e\nscene0001,Cafe\u0301 A\nscene0001,Caf\u00e9\u00a0A\n");
    shell_ok("cit-tag --set 'ann\u00e9e=Caf\u00e9  A' photos/scene0002.jpg");
    cr_assert_eq(count_listed("--tag 'ann\u00e9e=CAF\u00c9 A'"), 2);
    cr_assert_eq(count_listed("--tag 'anne\u0301e=Cafe\u0301 A'"), 2);
}

Test(tag, corners_may_have_a_mark_for_thousands)
{
    shell_ok("cit-synth wide --count 1 --size 1400x64");
    write_voc_file("wide/scene0001.xml", "1400 64", "ripe 1200 1 1250 50");
    shell_ok("cit-ingest wide");
    read_table("photo;xmin;ymin;xmax;ymax;occlusion;overlap\nwide/scene0001;1.200;1;1,250;50;0,5;\n"
               "wide/scene0001;1\u00a0200;1;1.250,0;50;;0,125\n");
    cr_assert_eq(listed_number("wide/scene0001.jpg", 0, "occlusion"), 0.5);
    cr_assert_eq(listed_number("wide/scene0001.jpg", 0, "overlap"), 0.125);
}

Test(tag, a_doubtful_table_is_refused_whole_with_its_cause)
{
    static const char *const cases[][2] = {
        {"photo,site,occlusion\nscene0001,A,0.5\nscene0002,A,35\n", "row 3: occlusion is '35'"},
        {"photo,site,occlusion\nscene0001,A,2\nscene0002,A,3\n", "a fraction goes from 0 to 1"},
        {"photo,site,occlusion\nscene0001,A,yes\n", "'yes', which is not a fraction"},
        {"photo,site,occlusion\nscene0001,A,0,5\n", "row 2 has more cells"},
        {"photo,site,subset\nscene0001,A,hard\n", "'hard' is not a subset"},
        {"photo,site\nscene0001,A\n\nscene0001,B\n", "rows 2 and 4 give different"},
        {"photo,site\nscene0001,\"A\nscene0002,A\n", "never closed"},
        {"photo,site,xmin,ymin,xmax\nscene0001,A,0,0,40\n", "no column 'ymax'"},
        {"photo,site,Site\nscene0001,A,B\n", "two columns give"},
        {"photo,site,occ\nscene0001,A,0.5\n", "'occ' looks like a fraction"},
        {"photo,site,Occluded\nscene0001,A,1\n", "titled occlusion"},
        {"photo,site,overlap (0-3)\nscene0001,A,1\n", "looks like a fraction"},
        {"photo,site\nnobody,A\n", "no row fits"},
        {"scene0001,A\n", "no header"},
        {"photo,site\nscene0001,caf\xe9\n", "CSV UTF-8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Outcome outcome = read_table(cases[i][0]);
        cr_assert_eq(outcome.status, 1, "%s", cases[i][0]);
        assert_contains(outcome.err, cases[i][1]);
    }
    assert_contains(shell("cit-list --tag site").err, "has no tag");
}

Test(tag, rows_that_fit_no_photo_or_several_are_named_and_the_rest_go_in)
{
    shell_ok("mkdir more && cp photos/scene0002.* more && cp %s more/0042.jpg && cit-ingest more",
             first);
    const Outcome outcome = read_table("photo,site\nscene0002,A\nmore/scene0002,B\n42,B\n"
                                       "photos/scene0003,C\nrow9/scene0003,D\n");
    assert_contains(outcome.err, "row 2 is skipped: 'scene0002' fits several");
    assert_contains(outcome.err, "row 6 is skipped: 'row9/scene0003' is no photo");
    cr_assert_eq(count_listed("--tag site=B --tag folder=more"), 2);
    cr_assert_eq(count_listed("--tag site"), 3);
    cr_assert_eq(shell("cit-tag --strict --from t.csv").status, 1);
    cr_assert_eq(shell("cit-tag --set site=X nowhere").status, 1);
}

Test(tag, the_printed_sheet_reads_back_without_turning_estimates_into_given_values)
{
    shell_ok("cit-tag --csv %s | sed 's/,90,/,90,0.25/' >t.csv", first);
    assert_contains(shell_ok("cit-tag --strict --from t.csv").out, "fractions: 1,");
    cr_assert_eq(listed_number(first, 2, "occlusion"), 0.25);
}

Test(tag, a_column_that_is_passed_over_fails_strict)
{
    const Outcome outcome = read_table(
        "photo,xmin,ymin,xmax,ymax,hidden\nscene0001,0,0,40,40,0.1\nscene0001,20,0,60,40,0.2\n");
    assert_contains(outcome.err, "'hidden' is passed over");
    cr_assert_eq(outcome.status, 0);
    cr_assert_eq(shell("cit-tag --strict --from t.csv").status, 1);
    write_text("t.csv", "photo,state\nscene0001,wet\n");
    cr_assert_eq(shell("cit-tag --strict --from t.csv").status, 1);
}

Test(tag, a_cell_takes_one_fruits_value_back_by_a_word_and_not_by_being_empty)
{
    shell_ok("cit-tag --set occlusion=0.987 && cit-tag --csv %s >all.csv", first);
    assert_contains(shell_ok("sed '2s/0.987//' all.csv >t.csv && cit-tag --from t.csv").err,
                    "their cell is empty: 1. Write auto");
    cr_assert_eq(listed_number(first, 0, "occlusion"), 0.987);
    shell_ok("sed '2s/0.987/Auto/' all.csv >t.csv && cit-tag --from t.csv");
    cr_assert_neq(listed_number(first, 0, "occlusion"), 0.987);
    cr_assert_eq(listed_number(first, 1, "occlusion"), 0.987);

    shell_ok("cit-tag --set subset=empty %s", first);
    read_table("photo,subset,focus\nscene0001,auto,auto\n");
    cr_assert_str_eq(listed_text(first, "subset"), "severe-occlusion");
    cr_assert_eq(count_listed("--tag focus=auto"), 1);
}

Test(tag, a_value_goes_to_the_photos_that_are_named_and_no_others)
{
    shell_ok("mkdir more labels && mv photos/scene0002.jpg more && mv photos/scene0003.xml labels");
    shell_ok("cit-ingest more --labels labels");
    static const char *const cases[][2] = {
        {"--explain scene0001", "photos/scene0001.jpg\n"},
        {"photos/scene0001.xml", "photos/scene0001.jpg\n"},
        {"labels", "photos/scene0003.jpg\n"},
        {"photos", "photos/scene0001.jpg\nphotos/scene0003.jpg\n"},
        {"more/* photos/*.csv", "more/scene0002.jpg\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        shell_ok("cit-tag --set case=%zu %s", i, cases[i][0]);
        cr_assert_str_eq(shell_ok("cit-list --paths --tag case=%zu", i).out, cases[i][1]);
    }
}
