// Task-aligned assignment, on cases small enough to work out.
#include "model/maths/aligned_loss.h"

#include <criterion/criterion.h>

Test(assignment, a_cell_between_two_fruit_learns_only_the_one_that_its_box_fits)
{
    // The cell's box is 32 px around (36, 36), and its centre lies in both fruit.
    const float fields[FIELD_CLASSES] = {0};
    const TruthRow truths[] = {{{50, 36, 32, 32}, 0, TRUTH_TARGET},
                               {{30, 36, 32, 32}, 0, TRUTH_TARGET}};
    Assignment assignment = {0};
    for (int t = 0; t < 2; t++) {
        Claims claims;
        claims_clear(&claims);
        claims_offer(&claims, truths[t].box, fields, 4, 4, 0, 7);
        claims_finish(&claims);
        cr_assert_eq(claims.at[0].cell, 7);
        assignment_offer(&assignment, claims.at[0], t, truths[t].kind);
    }
    cr_assert_eq(assignment.truth, 1);
    cr_assert_float_eq(assignment.quality, 26.0 / 38, 1e-6);

    float terms[LOSS_TERMS] = {0}, slopes[FIELD_CLASSES];
    const Head head = {1, .box_gain = 1, .object_gain = 1, .anchor_free = true};
    aligned_cell_loss(&head, fields, 4, 4, 0, assignment, truths, 1, terms, slopes);
    cr_assert_gt(slopes[FIELD_X], 0, "a step against the slope moves the box left");
}

Test(assignment, the_smallest_fruit_has_candidates_wherever_it_lies)
{
    for (int x = 0; x <= 64; x++) {
        const CellSpan span = candidate_span((float)x, 2, 0, 8);
        cr_assert(span.first >= 0 && span.first < span.end && span.end <= 8, "at %d", x);
    }
}
