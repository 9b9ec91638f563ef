#include "occlusion/subset.h"

#include "db/dataset_loading.h"
#include "occlusion/folders.h"

// What a photo's fruit say about one cause of hiding.
typedef struct {
    int hidden, severe;
    double sum;
} Votes;

typedef struct {
    Votes occlusion, overlap;
    int voters, unknown;
} Poll;

// False if the fruit has nothing to say. A flag with no fraction says only whether it is hidden.
static bool vote(Votes *votes, const Fruit *fruit, FractionKind kind, Settings settings)
{
    const double fraction = fruit_fraction(fruit, kind);
    if (isnan(fraction)) {
        votes->hidden += fruit_flag(fruit, kind) == FLAG_YES;
        return fruit_flag(fruit, kind) != FLAG_UNSET;
    }
    votes->hidden += fraction >= settings.hidden_from;
    votes->severe += fraction > settings.severe_above;
    votes->sum += fraction;
    return true;
}

static Poll poll_fruit(const Fruit *fruit, int count, Settings settings)
{
    Poll poll = {0};
    for (int i = 0; i < count; i++) {
        if (fruit[i].difficult)
            continue;
        const bool behind_leaves = vote(&poll.occlusion, &fruit[i], FRACTION_OCCLUSION, settings);
        const bool among_fruit = vote(&poll.overlap, &fruit[i], FRACTION_OVERLAP, settings);
        poll.voters++;
        poll.unknown += !behind_leaves || !among_fruit;
    }
    return poll;
}

static bool is_severely_occluded(Votes occlusion, Settings settings)
{
    return occlusion.hidden &&
           (double)occlusion.severe / occlusion.hidden > settings.severe_fraction;
}

static Subset decide(Poll poll, Settings settings)
{
    const bool mostly_leaves = poll.occlusion.sum >= poll.overlap.sum;
    if (is_severely_occluded(poll.occlusion, settings) && (!poll.overlap.severe || mostly_leaves))
        return SUBSET_SEVERE_OCCLUSION;
    if (poll.overlap.severe)
        return SUBSET_SEVERE_OVERLAP;
    if (2 * poll.unknown > poll.voters)
        return SUBSET_UNKNOWN;
    if (poll.occlusion.hidden && (!poll.overlap.hidden || mostly_leaves))
        return SUBSET_OCCLUSION;
    if (poll.overlap.hidden)
        return SUBSET_OVERLAP;
    return poll.voters ? SUBSET_CLEAR : SUBSET_EMPTY;
}

Subset subset_of(const Fruit *fruit, int count, Settings settings)
{
    return decide(poll_fruit(fruit, count, settings), settings);
}

void subsets_assign(Dataset *dataset)
{
    folders_weigh_flags(dataset);
    Photo *photos = loading_photos(dataset);
    for (Photo *photo = photos; photo < photos + dataset->photo_count; photo++)
        photo->subset = photo->revision && photo->given_subset == SUBSET_NONE
                            ? subset_of(photo->fruit, photo->fruit_count, dataset->settings)
                            : photo->given_subset;
    folders_give_subsets(dataset);
}

static void append_rule(GString *text, Subset subset, Poll poll, Settings settings)
{
    const double from = 100 * settings.hidden_from, above = 100 * settings.severe_above;
    bool both_hold = false;
    switch (subset) {
    case SUBSET_SEVERE_OCCLUSION:
        g_string_append_printf(
            text, "over %g%% of its occluded fruit (%d of %d) are more than %g%% occluded",
            100 * settings.severe_fraction, poll.occlusion.severe, poll.occlusion.hidden, above);
        both_hold = poll.overlap.severe;
        break;
    case SUBSET_SEVERE_OVERLAP:
        g_string_append_printf(text, "some fruit (%d of %d) are more than %g%% overlapped",
                               poll.overlap.severe, poll.voters, above);
        both_hold = is_severely_occluded(poll.occlusion, settings);
        break;
    case SUBSET_UNKNOWN:
        g_string_append_printf(text, "over half of its fruit (%d of %d) have an unknown fraction",
                               poll.unknown, poll.voters);
        break;
    case SUBSET_OCCLUSION:
    case SUBSET_OVERLAP: {
        const bool leaves = subset == SUBSET_OCCLUSION;
        g_string_append_printf(text,
                               "some fruit (%d of %d) are at least %g%% %s, and neither severe "
                               "rule holds",
                               (leaves ? poll.occlusion : poll.overlap).hidden, poll.voters, from,
                               leaves ? "occluded" : "overlapped");
        both_hold = poll.occlusion.hidden && poll.overlap.hidden;
        break;
    }
    case SUBSET_CLEAR:
        g_string_append_printf(text, "no fruit is as much as %g%% occluded or overlapped", from);
        break;
    default:
        g_string_append(text, "it has no fruit that count");
    }
    if (both_hold)
        g_string_append_printf(
            text,
            ". The other cause's rule holds too, and the larger sum of fractions "
            "decides: occlusion %.2f, overlap %.2f",
            poll.occlusion.sum, poll.overlap.sum);
}

char *subset_reason(const Photo *photo, Settings settings)
{
    const Poll poll = poll_fruit(photo->fruit, photo->fruit_count, settings);
    const Subset by_rule = decide(poll, settings);
    GString *text = g_string_new(NULL);
    if (photo_subset_is_given(photo))
        g_string_printf(text, "%s. The rules alone would say %s, as ",
                        photo->sorted_by_folder ? "it lies in that subset's folder"
                                                : "a person chose it",
                        SUBSET_NAMES[by_rule]);
    append_rule(text, by_rule, poll, settings);
    return g_string_free(text, FALSE);
}
