// The first pass is at the model's own scale, and for a photo like the training ones it is usually
// the only one. Otherwise the search sweeps farther and nearer, and then refines the best pass.
#include "model/detect/search.h"

#include "model/detect/suppress.h"
#include "model/detect/views.h"

// For sizes that the weights were not trained at, where they record no tile.
enum { LARGEST_WHOLE = 1280, USUAL_TILE = 640 };

enum { SMALLEST_SEARCHED = 64, LARGEST_SWEPT = 4096 };

// A picture of this many fruit across always gets the farther passes, which add about a tenth.
enum { WIDE_SCENE_FRUIT = 16 };

// Beside sure fruit in the first pass, fewer small detections than this are the odd fruit in the
// background.
enum { FEWEST_SMALL_FRUIT = 5 };

// A pass that is nearer than expected also needs this fraction of the other's quality.
#define QUALITY_KEPT 0.9

#define AUGMENTING_ZOOM 1.3

static PhotoScale scale_at(const SearchRules *rules, int size)
{
    const PhotoScale own = rules->own;
    const DetectOptions *options = &rules->options;
    if (options->tiling == TILING_NONE)
        return (PhotoScale){size, size};
    if (options->tile)
        return (PhotoScale){size, options->tile};
    if (options->tiling > 0 || size == own.size || own.tile < own.size)
        return (PhotoScale){size, own.tile};
    const bool whole = size <= MAX(own.tile, LARGEST_WHOLE);
    return (PhotoScale){size, whole ? size : MAX(own.tile, USUAL_TILE)};
}

DetectOptions search_pass_options(const SearchRules *rules)
{
    DetectOptions options = rules->options;
    if (options.tiling == TILING_AUTO)
        options.threshold = MIN(options.threshold, faint_score(rules->prior.threshold));
    // A score under the threshold can still lift a mean over it.
    if (options.thorough)
        options.threshold /= 2;
    return options;
}

PhotoScale search_first_scale(const SearchRules *rules)
{
    return scale_at(rules, rules->options.size ? rules->options.size : rules->own.size);
}

static int first_size(const Search *search)
{
    return search_first_scale(search->rules).size;
}

void search_add(Search *search, PassPlan plan, Detections found)
{
    for (int i = 0; plan.mirrored && i < found.count; i++) {
        Box *box = &found.items[i].box;
        *box = (Box){search->width - box->xmax, box->ymin, search->width - box->xmin, box->ymax};
    }
    if (plan.augments) {
        search->augmented[search->augmented_count++] = found;
        return;
    }
    const PhotoScale scale = plan.scale;
    int place = search->count++;
    for (; place > 0 && search->passes[place - 1].scale.size > scale.size; place--)
        search->passes[place] = search->passes[place - 1];
    search->passes[place] = (Pass){scale, .found = found};
    if (search->rules->options.tiling == TILING_AUTO)
        pass_weigh(&search->passes[place], &search->rules->prior, search->photo_side,
                   scale.size > first_size(search));
}

// The pass that shows the same as one at this size would, or NULL.
static const Pass *pass_near(const Search *search, double size)
{
    for (const Pass *pass = search->passes; pass < search->passes + search->count; pass++)
        if (MAX(size / pass->scale.size, pass->scale.size / size) < SAME_SIZE)
            return pass;
    return NULL;
}

// Rounding down keeps the shapes few, and lets JPEG decode half of a photo at half size.
static int rounded_size(double size)
{
    return (int)CLAMP(size, SMALLEST_SEARCHED, MAX_SIZE) / SIDE_MULTIPLE * SIDE_MULTIPLE;
}

// 0 if the photo has had such a pass.
static int new_size(const Search *search, double size)
{
    return pass_near(search, rounded_size(size)) ? 0 : rounded_size(size);
}

double search_expected_zoom(const TrainedScale *trained, int own_size)
{
    if (trained->any_photos)
        return 0.5;
    return trained->photo_side ? (double)own_size / trained->photo_side : 0;
}

// That of the first pass, unless the photo is clearly larger than the training ones.
static int expected_size(const Search *search)
{
    const SearchRules *rules = search->rules;
    const double size =
        round(search->photo_side * search_expected_zoom(&rules->prior.trained, rules->own.size));
    const int first = first_size(search);
    return rounded_size(size) >= SAME_SIZE * first ? rounded_size(size) : first;
}

static bool found_nothing_from_afar(const Search *search)
{
    for (const Pass *pass = search->passes; pass < search->passes + search->count; pass++)
        if (pass->scale.size <= first_size(search) && !pass->is_weak)
            return false;
    return true;
}

// The pass that wins unless another is clearly better.
static const Pass *favourite_pass(const Search *search)
{
    const Pass *expected = pass_near(search, expected_size(search));
    const bool too_near = expected->side > search->rules->prior.trained.large_fruit;
    return found_nothing_from_afar(search) && !too_near ? expected
                                                        : pass_near(search, first_size(search));
}

static bool is_clearly_better(const Search *search, const Pass *pass, const Pass *other)
{
    const double gain = pass->evidence - CLEAR_GAIN * MAX(other->evidence, 0);
    if (pass->scale.size < other->scale.size)
        return gain > WEAK_EVIDENCE;
    // Chance alone gives more evidence to a pass that covers more pixels.
    const double beyond = MAX(1, (double)pass->scale.size / expected_size(search));
    const double kept = beyond < SAME_SIZE ? 0 : QUALITY_KEPT * other->quality;
    return gain > CLEAR_EVIDENCE * beyond && pass->quality > MAX(POOR_QUALITY, kept);
}

static const Pass *best_pass(const Search *search)
{
    const Pass *best = favourite_pass(search);
    for (const Pass *pass = search->passes; pass < search->passes + search->count; pass++)
        if (is_clearly_better(search, pass, best))
            best = pass;
    return best;
}

// A fruit that is too near leaves large detections, if only faint ones.
static bool may_hold_near_fruit(const Pass *first, const ScalePrior *prior)
{
    if (first->is_weak || first->scale.size >= WIDE_SCENE_FRUIT * prior->trained.fruit)
        return true;
    for (guint i = 0; i < first->findings->len; i++)
        if (g_array_index(first->findings, PassDetection, i).side > 1.1 * oversize_side(prior))
            return true;
    return false;
}

static int next_farther(const Search *search)
{
    const ScalePrior *prior = &search->rules->prior;
    const int first = first_size(search);
    if (!may_hold_near_fruit(pass_near(search, first), prior))
        return 0;
    for (int size = first / SWEEP_STEP; size >= 2 * prior->trained.fruit; size /= SWEEP_STEP)
        if (new_size(search, size))
            return new_size(search, size);
    return 0;
}

// The largest comes first, since the others are then scaled from it.
static int next_nearer(const Search *search)
{
    const int expected = expected_size(search), half = search->photo_side / 2;
    const bool widened = half >= SAME_SIZE * expected && found_nothing_from_afar(search);
    const int tops[] = {widened ? MIN(half, LARGEST_SWEPT) : 0, expected};
    for (size_t i = 0; i < G_N_ELEMENTS(tops); i++)
        for (int size = tops[i]; size >= SAME_SIZE * first_size(search); size /= SWEEP_STEP)
            if (new_size(search, size))
                return new_size(search, size);
    return 0;
}

// The starter meets video frames by the thousand, so it spends less on photos of their size.
static bool is_frame_for_starter(const Search *search)
{
    return search->rules->prior.trained.any_photos && search->photo_side <= LARGEST_WHOLE;
}

// A network draws small fruit larger than they are. Speed counts for more in the first pass and in
// frames, so these need stronger signs.
static double small_side(const Search *search, bool first)
{
    const TrainedScale *trained = &search->rules->prior.trained;
    if (first)
        return 1.1 * trained->small_fruit;
    return is_frame_for_starter(search) ? 1.2 * trained->small_fruit : trained->fruit / 1.1;
}

static bool sees_small_fruit(const Search *search, const Pass *pass)
{
    const bool first = pass->scale.size == first_size(search);
    const bool content = first && !pass->is_weak;
    if (content && search->rules->prior.trained.guessed)
        return false;
    const double limit = small_side(search, first);
    int small = 0;
    for (guint i = 0; i < pass->findings->len; i++)
        small += g_array_index(pass->findings, PassDetection, i).side < limit;
    return pass->side < limit && small >= (content ? FEWEST_SMALL_FRUIT : 2);
}

static int nearer_than(const Search *search, const Pass *pass)
{
    const int enlarged = 2 * search->photo_side;
    const int most = MIN(enlarged, is_frame_for_starter(search) ? LARGEST_WHOLE : MAX_SIZE);
    if (!sees_small_fruit(search, pass) || pass->scale.size >= most)
        return 0;
    const bool nearly = 1.25 * pass->side > search->rules->prior.trained.fruit;
    const int size = new_size(search, MIN((nearly ? 1.5 : 2) * pass->scale.size, most));
    const int allowed = search->rules->options.most_refined;
    return allowed && size > allowed ? 0 : size;
}

static int next_refinement(const Search *search)
{
    const Pass *best = best_pass(search);
    int size = nearer_than(search, best);
    if (!size && !search->rules->prior.trained.guessed)
        size = nearer_than(search, &search->passes[search->count - 1]);
    if (!size && best->side > oversize_side(&search->rules->prior))
        size = new_size(search, best->scale.size / 2.0);
    return size;
}

static int next_searched_size(const Search *search)
{
    if (search->count == MOST_PASSES)
        return 0;
    int size = next_farther(search);
    if (!size)
        size = next_nearer(search);
    return size ? size : next_refinement(search);
}

// The user's tiles need the photo's size, which the first pass has learnt.
static int next_tiled_size(const Search *search)
{
    const SearchRules *rules = search->rules;
    const int size = (int)((int64_t)search->photo_side * rules->own.tile / rules->options.tiling);
    return size > search->passes[search->count - 1].scale.size ? size : 0;
}

static int main_index(const Search *search)
{
    const bool searched = search->rules->options.tiling == TILING_AUTO;
    return searched ? (int)(best_pass(search) - search->passes) : search->count - 1;
}

// The larger comes first, since the mirrored one is then scaled from it.
static PassPlan next_augmenting_pass(const Search *search)
{
    if (!search->rules->options.thorough || search->augmented_count == AUGMENTING_PASSES)
        return (PassPlan){0};
    const PhotoScale main = search->passes[main_index(search)].scale;
    if (search->augmented_count > 0)
        return (PassPlan){main, .mirrored = true, .augments = true};
    const int larger = rounded_size(AUGMENTING_ZOOM * main.size + SIDE_MULTIPLE / 2.0);
    return (PassPlan){scale_at(search->rules, larger), .augments = true};
}

PassPlan search_next_pass(const Search *search)
{
    const int tiling = search->rules->options.tiling;
    int size = 0;
    if (tiling == TILING_AUTO)
        size = next_searched_size(search);
    else if (tiling > 0)
        size = next_tiled_size(search);
    return size ? (PassPlan){.scale = scale_at(search->rules, size)} : next_augmenting_pass(search);
}

// The search is played without the network. The first pass is taken to be content unless the photo
// is clearly larger than the training ones, and no pass asks for refining.
double search_likely_pixels(const SearchRules *rules, int width, int height)
{
    Search search = {rules, width, .photo_side = MAX(width, height)};
    double pixels = 0;
    for (PassPlan pass = {.scale = search_first_scale(rules)};
         pass.scale.size && pass.scale.size <= MAX_SIZE; pass = search_next_pass(&search)) {
        const double zoom = (double)pass.scale.size / search.photo_side;
        const Image scaled = {MAX(1, (int)lround(zoom * width)), MAX(1, (int)lround(zoom * height)),
                              NULL};
        const View view = view_at(&scaled, pass.scale.tile, 0);
        pixels += (double)view_count(&scaled, pass.scale.tile) * view.width * view.height;
        search_add(&search, pass, (Detections){0});
        if (search.count == 1)
            search.passes[0].is_weak = expected_size(&search) > first_size(&search);
    }
    search_clear(&search);
    return pixels;
}

static void average_into(Pass *main, const Search *search)
{
    const Detections all[] = {main->found, search->augmented[0], search->augmented[1]};
    main->found = average_passes(all, G_N_ELEMENTS(all), search->rules->prior.classes,
                                 search->rules->options.purpose);
    g_free(all[0].items);
}

void search_conclude(Search *search, PhotoResult *result)
{
    const DetectOptions *options = &search->rules->options;
    const int index = main_index(search);
    Pass *main = &search->passes[index];
    if (options->thorough)
        average_into(main, search);
    Detections *found = &result->found;
    int nearest = index;
    if (options->tiling == TILING_AUTO)
        *found = passes_join(search->passes, search->count, index, &search->rules->prior, &nearest);
    else
        *found = (Detections){g_steal_pointer(&main->found.items), main->found.count};
    while (options->purpose == DETECT_FOR_COUNTING && found->count &&
           found->items[found->count - 1].score < options->threshold)
        found->count--;
    result->size = main->scale.size;
    result->tile = main->scale.tile;
    result->largest_size = search->passes[nearest].scale.size;
}

void search_clear(Search *search)
{
    while (search->augmented_count > 0)
        g_free(search->augmented[--search->augmented_count].items);
    while (search->count > 0)
        pass_clear(&search->passes[--search->count]);
}
