#include "count/totals/place.h"

#include <criterion/criterion.h>

static void assert_place(Place place, const char *expected)
{
    g_autofree char *words = place_words(place.names);
    cr_expect_str_eq(words, expected);
    place_clear(&place);
}

Test(harvest_places, words_in_a_path_name_its_place)
{
    static const char *const cases[][2] = {
        {"orchard/block-a/row3/tree07-east.mp4", "block a, row 3, tree 07"},
        {"B1_R3_T07.MOV", "block 1, row 3, tree 07"},
        {"./Block North Hill/Row 12 west.mp4", "block North Hill, row 12"},
        {"BlockA_Row2_Tree15a.mp4", "block A, row 2, tree 15a"},
        {"gala/row4/017.mp4", "block gala, row 4, tree 017"},
        {"gala/tree7", "block gala, tree 7"},
        {"trees/IMG_0412.MOV", "block trees, tree IMG_0412"},
        {"arrow2/street5.mp4", "block arrow2, tree street5"},
        {"T1/row2.mp4", "block T1, row 2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_place(place_from_words(cases[i][0]), cases[i][1]);
}

Test(harvest_places, a_pattern_fits_the_end_of_a_path)
{
    Error error;
    g_autoptr(GRegex) pattern = place_pattern_new("{block}/{row}-{tree}_*.mp4", &error);
    Place place;
    cr_assert(place_from_pattern("2026/Nord (alt)/3-12_ost.MOV", pattern, &place));
    assert_place(place, "block Nord (alt), row 3, tree 12");
    cr_assert_not(place_from_pattern("2026/Nord/312.mov", pattern, &place));
    for (const char *const *bad = (const char *[]){"*", "{tree", "{bush}", "{row}{row}", NULL};
         *bad; bad++)
        cr_assert_null(place_pattern_new(*bad, &error), "%s", *bad);
}

Test(harvest_places, spellings_of_a_name_share_a_key)
{
    for (const char *const *name =
             (const char *[]){"07", "7.0", "7,00", "T07", "Tree 7", "７", NULL};
         *name; name++) {
        g_autofree char *key = place_key(*name, LEVEL_TREE);
        cr_expect_str_eq(key, "7", "%s gave %s", *name, key);
    }
    g_autofree char *first = place_key("1-12", LEVEL_TREE), *second = place_key("11-2", LEVEL_TREE);
    cr_assert_str_neq(first, second);
}
