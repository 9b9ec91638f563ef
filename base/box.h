// Boxes in continuous pixel coordinates: the width is xmax - xmin, with no minus one.
#pragma once

#include <math.h>

typedef struct {
    double xmin, ymin, xmax, ymax;
} Box;

static inline double box_width(Box box)
{
    return box.xmax - box.xmin;
}

static inline double box_height(Box box)
{
    return box.ymax - box.ymin;
}

static inline double box_area(Box box)
{
    return box_width(box) * box_height(box);
}

// The part of `a` inside `b`. Its width or height is not positive where they do not meet.
static inline Box box_clip(Box a, Box b)
{
    return (Box){a.xmin > b.xmin ? a.xmin : b.xmin, a.ymin > b.ymin ? a.ymin : b.ymin,
                 a.xmax < b.xmax ? a.xmax : b.xmax, a.ymax < b.ymax ? a.ymax : b.ymax};
}

static inline double box_iou(Box a, Box b)
{
    const Box both = box_clip(a, b);
    if (box_width(both) <= 0 || box_height(both) <= 0)
        return 0;
    return box_area(both) / (box_area(a) + box_area(b) - box_area(both));
}

// Scales about the origin, then shifts.
static inline Box box_transform(Box box, double scale_x, double scale_y, double dx, double dy)
{
    return (Box){box.xmin * scale_x + dx, box.ymin * scale_y + dy, box.xmax * scale_x + dx,
                 box.ymax * scale_y + dy};
}

// Each corner on the nearest of so many steps a pixel.
static inline Box box_rounded(Box box, double steps)
{
    return (Box){round(box.xmin * steps) / steps, round(box.ymin * steps) / steps,
                 round(box.xmax * steps) / steps, round(box.ymax * steps) / steps};
}
