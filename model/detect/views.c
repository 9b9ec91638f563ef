#include "model/detect/views.h"

#include "model/graph/tensor.h"
#include "model/nets/architecture.h"

#include <math.h>
#include <string.h>

// Tiles share at least this part of their side, which is the largest fruit that no seam cuts.
enum { OVERLAP_DIVISOR = 4 };

// A view answers for this part of its side beyond its core.
enum { SLACK_DIVISOR = 64 };

typedef struct {
    int start, length;
    double core_start, core_end;
} Span;

static int span_count(int side, int tile)
{
    const int step = tile - tile / OVERLAP_DIVISOR;
    return side <= tile ? 1 : 1 + (side - tile + step - 1) / step;
}

static Span span_at(int side, int tile, int index)
{
    const int last = span_count(side, tile) - 1;
    if (last == 0)
        return (Span){0, (int)round_up(side, SIDE_MULTIPLE), -INFINITY, INFINITY};
    const double step = (double)(side - tile) / last;
    return (Span){(int)lround(index * step), tile,
                  index == 0 ? -INFINITY : (index - 0.5) * step + tile / 2.0,
                  index == last ? INFINITY : (index + 0.5) * step + tile / 2.0};
}

int view_count(const Image *image, int tile)
{
    return span_count(image->width, tile) * span_count(image->height, tile);
}

View view_at(const Image *image, int tile, int index)
{
    const int columns = span_count(image->width, tile);
    const Span x = span_at(image->width, tile, index % columns);
    const Span y = span_at(image->height, tile, index / columns);
    return (View){
        x.start, y.start, x.length, y.length, {x.core_start, y.core_start, x.core_end, y.core_end}};
}

static bool near_core(View view, double x, double y, double slack)
{
    return x >= view.core.xmin - slack && x < view.core.xmax + slack &&
           y >= view.core.ymin - slack && y < view.core.ymax + slack;
}

bool view_owns(View view, double x, double y)
{
    return near_core(view, x, y, 0);
}

bool view_answers_for(View view, double x, double y)
{
    return near_core(view, x, y, (double)MAX(view.width, view.height) / SLACK_DIVISOR);
}

void view_copy(const Image *image, View view, uint8_t *to)
{
    const size_t line = image_bytes(view.width, 1);
    for (int y = view.top; y < view.top + view.height; y++, to += line) {
        size_t inside = 0;
        if (y < image->height) {
            inside = image_bytes(MIN(view.width, image->width - view.left), 1);
            memcpy(to, image->pixels + image_bytes(image->width, y) + image_bytes(view.left, 1),
                   inside);
        }
        memset(to + inside, BLANK_GREY, line - inside);
    }
}
