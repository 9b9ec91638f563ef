#include "model/detect/seams.h"

#include "base/box_pairs.h"
#include "model/detect/suppress.h"

// What one view saw of a fruit. The pieces of one fruit form a ring.
typedef struct {
    Detection seen;
    int view, next;
} Piece;

typedef struct {
    const ViewCandidates *views;
    GArray *pieces; // view by view
    int *starts;    // each view's first piece, and the end of the last
    bool by_class;
} TileMerge;

static void view_candidates_clear(void *view)
{
    g_array_unref(((ViewCandidates *)view)->candidates);
}

GArray *view_candidates_new(void)
{
    GArray *views = g_array_new(FALSE, FALSE, sizeof(ViewCandidates));
    g_array_set_clear_func(views, view_candidates_clear);
    return views;
}

GArray *view_candidates_add(GArray *views, Box window)
{
    const ViewCandidates view = {window, g_array_new(FALSE, FALSE, sizeof(Detection))};
    g_array_append_val(views, view);
    return view.candidates;
}

static Piece *piece_at(const TileMerge *merge, int index)
{
    return &g_array_index(merge->pieces, Piece, index);
}

static bool is_empty(Box box)
{
    return box_width(box) <= 0 || box_height(box) <= 0;
}

// The parts within `shared` of those pieces of a view that reach it.
typedef struct {
    Box *boxes;
    int *pieces;
    int count;
} Parts;

static void parts_clear(Parts *parts)
{
    g_free(parts->boxes);
    g_free(parts->pieces);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parts, parts_clear)

static Parts parts_within(const TileMerge *merge, int view, Box shared)
{
    const int first = merge->starts[view], end = merge->starts[view + 1];
    Parts parts = {g_new(Box, end - first), g_new(int, end - first), 0};
    for (int i = first; i < end; i++) {
        parts.boxes[parts.count] = box_clip(piece_at(merge, i)->seen.box, shared);
        parts.pieces[parts.count] = i;
        parts.count += !is_empty(parts.boxes[parts.count]);
    }
    return parts;
}

// Two views can only be compared where both saw the photo: there, a cut fruit and a whole one
// agree.
static void add_matches(const TileMerge *merge, int view, int other, GArray *matches)
{
    const Box shared = box_clip(merge->views[view].window, merge->views[other].window);
    if (is_empty(shared))
        return;
    g_auto(Parts) a = parts_within(merge, view, shared), b = parts_within(merge, other, shared);
    g_autoptr(GArray) pairs = box_pairs(a.boxes, a.count, b.boxes, b.count, SAME_FRUIT_IOU);
    for (guint i = 0; i < pairs->len; i++) {
        const BoxPair *pair = &g_array_index(pairs, BoxPair, i);
        const BoxPair match = {a.pieces[pair->a], b.pieces[pair->b], pair->score};
        if (!merge->by_class || piece_at(merge, match.a)->seen.class_index ==
                                    piece_at(merge, match.b)->seen.class_index)
            g_array_append_val(matches, match);
    }
}

static bool fruit_have_a_view_in_common(const TileMerge *merge, int a, int b)
{
    int i = a, k = b;
    do {
        do {
            if (piece_at(merge, i)->view == piece_at(merge, k)->view)
                return true;
        } while ((k = piece_at(merge, k)->next) != b);
    } while ((i = piece_at(merge, i)->next) != a);
    return false;
}

static void join_rings(const TileMerge *merge, int view_count)
{
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(BoxPair));
    for (int view = 0; view < view_count; view++)
        for (int other = view + 1; other < view_count; other++)
            add_matches(merge, view, other, matches);
    box_pairs_sort(matches);
    for (guint i = 0; i < matches->len; i++) {
        const BoxPair *match = &g_array_index(matches, BoxPair, i);
        if (fruit_have_a_view_in_common(merge, match->a, match->b))
            continue;
        Piece *a = piece_at(merge, match->a), *b = piece_at(merge, match->b);
        const int after_a = a->next;
        a->next = b->next;
        b->next = after_a;
    }
}

// The best piece of a ring stands for the fruit, and the others add what its view did not show.
// False for any other piece.
static bool whole_fruit(const TileMerge *merge, int index, Detection *fruit)
{
    const Piece *piece = piece_at(merge, index);
    const Box window = merge->views[piece->view].window;
    *fruit = piece->seen;
    Box *box = &fruit->box;
    for (int i = piece->next; i != index; i = piece_at(merge, i)->next) {
        const Detection *other = &piece_at(merge, i)->seen;
        if (other->score > fruit->score || (other->score == fruit->score && i < index))
            return false;
        if (other->box.xmin < window.xmin)
            box->xmin = MIN(box->xmin, other->box.xmin);
        if (other->box.ymin < window.ymin)
            box->ymin = MIN(box->ymin, other->box.ymin);
        if (other->box.xmax > window.xmax)
            box->xmax = MAX(box->xmax, other->box.xmax);
        if (other->box.ymax > window.ymax)
            box->ymax = MAX(box->ymax, other->box.ymax);
    }
    return true;
}

static Detections all_fruit(const TileMerge *merge)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Detection));
    Detection fruit;
    for (guint i = 0; i < merge->pieces->len; i++)
        if (whole_fruit(merge, (int)i, &fruit))
            g_array_append_val(all, fruit);
    g_array_sort(all, detections_best_first);
    const int count = (int)all->len;
    return (Detections){(void *)g_array_free(all, FALSE), count};
}

Detections merge_views(GArray *views, int class_count, DetectPurpose purpose)
{
    const bool scoring = purpose == DETECT_FOR_SCORING;
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    g_autofree int *starts = g_new0(int, views->len + 1);
    const TileMerge merge = {(void *)views->data, pieces, starts, .by_class = scoring};
    for (guint view = 0; view < views->len; view++) {
        const Detections found = suppress(merge.views[view].candidates, class_count, purpose);
        for (int i = 0; i < found.count; i++) {
            const Piece piece = {found.items[i], (int)view, .next = (int)pieces->len};
            g_array_append_val(pieces, piece);
        }
        starts[view + 1] = (int)pieces->len;
        g_free(found.items);
    }
    join_rings(&merge, (int)views->len);
    return all_fruit(&merge);
}
