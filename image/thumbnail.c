#include "image/thumbnail.h"

#include <string.h>

static void take_edge(const uint8_t *first, size_t step, int length, uint8_t *edge)
{
    g_autofree uint8_t *pixels = g_malloc((size_t)length);
    for (int i = 0; i < length; i++)
        pixels[i] = first[i * step];
    const Grey line = {length, 1, pixels};
    grey_scale(&line, grey_frame(&line), &(Grey){EDGE_LENGTH, 1, edge});
}

void thumbnail_make(const Grey *photo, Thumbnail *thumbnail)
{
    const int fitting = (int)lround(sqrt((double)THUMBNAIL_PIXELS * photo->width / photo->height));
    const int width = CLAMP(fitting, THUMBNAIL_LEAST_SIDE, THUMBNAIL_PIXELS / THUMBNAIL_LEAST_SIDE);
    *thumbnail = (Thumbnail){.width = width, .height = THUMBNAIL_PIXELS / width};
    grey_scale(photo, grey_frame(photo), &(Grey){width, thumbnail->height, thumbnail->grey});

    const size_t row = (size_t)photo->width;
    const uint8_t *last_row = photo->pixels + row * (size_t)(photo->height - 1);
    take_edge(photo->pixels, row, photo->height, thumbnail->edges[SIDE_LEFT]);
    take_edge(photo->pixels + row - 1, row, photo->height, thumbnail->edges[SIDE_RIGHT]);
    take_edge(photo->pixels, 1, photo->width, thumbnail->edges[SIDE_TOP]);
    take_edge(last_row, 1, photo->width, thumbnail->edges[SIDE_BOTTOM]);
}

bool thumbnail_is_sound(const Thumbnail *thumbnail)
{
    return MIN(thumbnail->width, thumbnail->height) >= THUMBNAIL_LEAST_SIDE &&
           thumbnail->width * thumbnail->height <= THUMBNAIL_PIXELS;
}
