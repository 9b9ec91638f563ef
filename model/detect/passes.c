// From too near, a network takes leaves and parts of fruit for fruit, with many faint detections
// that are larger than its usual fruit, and some sure ones that are oversize. So those count
// against a pass. Small faint detections do not: an unfamiliar tree has many, at any scale.
#include "model/detect/passes.h"

#include "model/detect/suppress.h"

#define OVERSIZE_WEIGHT (-0.5)

// A nearer pass is judged in squares of this many fruit across, since a photo may hold both near
// and far fruit.
enum { CELL_FRUIT = 12 };
#define DOUBTFUL_CELL (-1.0)

// What a nearer pass's new fruit need together, since it has more room for mistakes.
#define NEW_FRUIT_EVIDENCE 3.0
#define NEW_FRUIT_QUALITY 0.5

static double log_odds(double score)
{
    const double within = CLAMP(score, 0.001, 0.999);
    return log(within / (1 - within));
}

double faint_score(double threshold)
{
    return 1 / (1 + exp(-log_odds(threshold) - FAINT_MARGIN));
}

double oversize_side(const ScalePrior *prior)
{
    return 1.2 * prior->trained.large_fruit;
}

// A few findings prove little, so the mean leans towards 0.
static double quality_of(double evidence, guint findings)
{
    return evidence / (findings + 1);
}

static GArray *findings_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(PassDetection));
}

static PassDetection *finding_at(const GArray *findings, guint index)
{
    return &g_array_index(findings, PassDetection, index);
}

static double weight_of(double margin, double side, const ScalePrior *prior)
{
    if (margin >= 0)
        return side > oversize_side(prior) ? OVERSIZE_WEIGHT : margin;
    return side > prior->trained.fruit || prior->trained.guessed ? margin : 0;
}

static GArray *findings_of(Detections found, const ScalePrior *prior, double zoom)
{
    const double faint = faint_score(prior->threshold);
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Detection));
    for (int i = 0; i < found.count && found.items[i].score >= faint; i++)
        g_array_append_val(candidates, found.items[i]);
    const Detections fruit = suppress(candidates, prior->classes, DETECT_FOR_COUNTING);
    GArray *findings = findings_new();
    for (int i = 0; i < fruit.count; i++) {
        const Detection one = fruit.items[i];
        const double margin = MIN(log_odds(one.score) - log_odds(prior->threshold), SURE_MARGIN);
        const double side = zoom * sqrt(box_area(one.box));
        const PassDetection finding = {one, margin, side, .weight = weight_of(margin, side, prior)};
        g_array_append_val(findings, finding);
    }
    g_free(fruit.items);
    return findings;
}

static int by_side(const void *a, const void *b)
{
    const double first = ((const PassDetection *)a)->side,
                 second = ((const PassDetection *)b)->side;
    return (first > second) - (first < second);
}

// The median, in which surer findings have more say.
static double typical_side(GArray *findings)
{
    g_array_sort(findings, by_side);
    double left = 0;
    for (guint i = 0; i < findings->len; i++)
        left += (finding_at(findings, i)->margin - FAINT_MARGIN) / 2;
    for (guint i = 0; i < findings->len; i++) {
        left -= finding_at(findings, i)->margin - FAINT_MARGIN;
        if (left <= 0)
            return finding_at(findings, i)->side;
    }
    return 0;
}

typedef struct {
    double side; // of a cell, in the photo's pixels
    int across;
} Cells;

static int cell_of(Cells cells, Box box)
{
    return (int)((box.ymin + box.ymax) / 2 / cells.side) * cells.across +
           (int)((box.xmin + box.xmax) / 2 / cells.side);
}

static void drop_doubtful_cells(Pass *pass, double fruit, int photo_side)
{
    const double cell_side = CELL_FRUIT * fruit * photo_side / pass->scale.size;
    const Cells cells = {cell_side, (int)(photo_side / cell_side) + 1};
    g_autofree double *sums = g_new0(double, (size_t)cells.across *cells.across);
    GArray *findings = pass->findings;
    for (guint i = 0; i < findings->len; i++) {
        const PassDetection *one = finding_at(findings, i);
        sums[cell_of(cells, one->detection.box)] += one->weight;
    }
    guint kept = 0;
    for (guint i = 0; i < findings->len; i++)
        if (sums[cell_of(cells, finding_at(findings, i)->detection.box)] > DOUBTFUL_CELL)
            *finding_at(findings, kept++) = *finding_at(findings, i);
    g_array_set_size(findings, kept);
    const int count = pass->found.count;
    pass->found.count = 0;
    for (int i = 0; i < count; i++)
        if (sums[cell_of(cells, pass->found.items[i].box)] > DOUBTFUL_CELL)
            pass->found.items[pass->found.count++] = pass->found.items[i];
}

void pass_weigh(Pass *pass, const ScalePrior *prior, int photo_side, bool nearer)
{
    const double zoom = (double)pass->scale.size / photo_side;
    pass->findings = findings_of(pass->found, prior, zoom);
    pass->side = typical_side(pass->findings);
    if (nearer)
        drop_doubtful_cells(pass, prior->trained.fruit, photo_side);
    guint weighed = 0;
    double balance = 0;
    for (guint i = 0; i < pass->findings->len; i++) {
        const PassDetection *one = finding_at(pass->findings, i);
        pass->evidence += one->weight;
        weighed += one->weight != 0;
        balance += MIN(one->weight, one->margin);
    }
    pass->quality = quality_of(pass->evidence, weighed);
    pass->is_weak = balance < WEAK_EVIDENCE;
}

void pass_clear(Pass *pass)
{
    g_free(pass->found.items);
    if (pass->findings)
        g_array_unref(pass->findings);
}

// Whether most of the smaller box lies in the other.
static bool are_at_one_place(Box a, Box b)
{
    const Box both = box_clip(a, b);
    return box_width(both) > 0 && box_height(both) > 0 &&
           3 * box_area(both) > 2 * MIN(box_area(a), box_area(b));
}

// Whether a finding with at least this margin shares the box's place.
static bool is_taken(Box box, const GArray *findings, double margin)
{
    for (guint i = 0; i < findings->len; i++)
        if (finding_at(findings, i)->margin >= margin &&
            are_at_one_place(box, finding_at(findings, i)->detection.box))
            return true;
    return false;
}

// A large box is new, and either one fruit that was seen in parts or a cluster of several.
static bool outweighs_its_parts(const PassDetection *large, const GArray *known)
{
    double parts = 0;
    for (guint i = 0; i < known->len; i++) {
        const PassDetection *other = finding_at(known, i);
        if (!are_at_one_place(large->detection.box, other->detection.box))
            continue;
        if (other->margin >= 0 && box_iou(large->detection.box, other->detection.box) > 0.5)
            return false;
        parts += other->weight;
    }
    return large->margin > parts;
}

// The fruit that a farther pass sees well and the main one cannot.
static GArray *large_fruit(const Pass *farther, const Pass *main, const GArray *known,
                           const TrainedScale *trained)
{
    const double in_main = (double)main->scale.size / farther->scale.size;
    const double least = MAX(trained->small_fruit, 2 * trained->fruit / in_main);
    GArray *taken = findings_new();
    for (guint i = 0; i < farther->findings->len; i++) {
        const PassDetection *one = finding_at(farther->findings, i);
        if (one->margin >= 0 && one->side >= least && outweighs_its_parts(one, known))
            g_array_append_val(taken, *one);
    }
    return taken;
}

// The fruit that a nearer pass sees well and the one before could not; none unless it is
// convincing.
static GArray *small_fruit(const Pass *nearer, const Pass *before, const GArray *known,
                           const ScalePrior *prior)
{
    const double in_before = (double)before->scale.size / nearer->scale.size;
    const double most = MIN(oversize_side(prior), 1.1 * prior->trained.small_fruit / in_before);
    GArray *taken = findings_new();
    double evidence = 0;
    guint unknown = 0;
    for (guint i = 0; i < nearer->findings->len; i++) {
        const PassDetection *one = finding_at(nearer->findings, i);
        if (is_taken(one->detection.box, known, 0))
            continue;
        evidence += one->weight;
        unknown += one->weight != 0;
        if (one->side < most)
            g_array_append_val(taken, *one);
    }
    const bool convincing =
        evidence > NEW_FRUIT_EVIDENCE && quality_of(evidence, unknown) > NEW_FRUIT_QUALITY;
    return convincing ? taken : g_array_set_size(taken, 0);
}

// Adds findings in place of those that share their places.
static void put_over(GArray *findings, const GArray *added)
{
    guint kept = 0;
    for (guint i = 0; i < findings->len; i++)
        if (!is_taken(finding_at(findings, i)->detection.box, added, -INFINITY))
            *finding_at(findings, kept++) = *finding_at(findings, i);
    g_array_append_vals(g_array_set_size(findings, kept), added->data, added->len);
}

static Detections with_added(Detections found, const GArray *added)
{
    Detections all = {g_new(Detection, found.count + added->len), 0};
    for (int i = 0; i < found.count; i++)
        if (!is_taken(found.items[i].box, added, -INFINITY))
            all.items[all.count++] = found.items[i];
    for (guint i = 0; i < added->len; i++)
        all.items[all.count++] = finding_at(added, i)->detection;
    if (added->len)
        qsort(all.items, all.count, sizeof(Detection), detections_best_first);
    return all;
}

Detections passes_join(const Pass *passes, int count, int main, const ScalePrior *prior,
                       int *nearest)
{
    g_autoptr(GArray) known = g_array_copy(passes[main].findings), added = findings_new();
    for (int i = main - 1; i >= 0; i--) {
        g_autoptr(GArray) taken = large_fruit(&passes[i], &passes[main], known, &prior->trained);
        put_over(known, taken);
        put_over(added, taken);
    }
    *nearest = main;
    for (int i = main + 1; i < count; i++) {
        g_autoptr(GArray) taken = small_fruit(&passes[i], &passes[*nearest], known, prior);
        put_over(known, taken);
        put_over(added, taken);
        *nearest = taken->len ? i : *nearest;
    }
    return with_added(passes[main].found, added);
}
