#include "model/leaves/crop.h"

#include "base/vectors.h"

#include <math.h>
#include <string.h>

static const double window_in_boxes = 1.85;

Box crop_window(Box box)
{
    const double reach = window_in_boxes * fmax(box_width(box), box_height(box)) / 2;
    const double x = (box.xmin + box.xmax) / 2, y = (box.ymin + box.ymax) / 2;
    return (Box){x - reach, y - reach, x + reach, y + reach};
}

// The box on a grid of `side` x `side` that covers the window.
static Box on_grid(Box box, Box window, int side)
{
    const double scale = side / box_width(window);
    return box_transform(box, scale, scale, -window.xmin * scale, -window.ymin * scale);
}

static uint8_t cell_cover(Box box, int x, int y)
{
    const Box part = box_clip(box, (Box){x, y, x + 1, y + 1});
    return box_width(part) > 0 && box_height(part) > 0 ? (uint8_t)(255 * box_area(part)) : 0;
}

void crop_set_guide(Crop *crop, Box box, Box frame)
{
    const Box window = crop_window(box);
    const Box boxed = on_grid(box, window, MAP_SIDE), framed = on_grid(frame, window, MAP_SIDE);
    memset(crop->guide, 0, sizeof crop->guide);
    for (int cell = 0; cell < MAP_CELLS; cell++) {
        uint8_t *pixel = crop->guide + cell * PIXEL_BYTES;
        pixel[PIXEL_RED] = cell_cover(boxed, cell % MAP_SIDE, cell / MAP_SIDE);
        pixel[PIXEL_GREEN] = cell_cover(framed, cell % MAP_SIDE, cell / MAP_SIDE);
    }
}

static Image image_of_size(Box box)
{
    const int width = (int)box_width(box), height = (int)box_height(box);
    return (Image){width, height, g_malloc(image_bytes(width, height))};
}

void crop_fill(Image *square, const Image *photo, Box box)
{
    const Box frame = {0, 0, photo->width, photo->height}, window = crop_window(box);
    memset(square->pixels, BEYOND_PHOTO, image_bytes(square->width, square->height));
    const Box from = box_rounded(box_clip(window, frame), 1);
    const Box to = box_rounded(on_grid(box_clip(window, frame), window, square->width), 1);
    if (fmin(fmin(box_width(from), box_height(from)), fmin(box_width(to), box_height(to))) < 1)
        return;
    g_auto(Image) part = image_of_size(from), scaled = image_of_size(to);
    for (int y = 0; y < part.height; y++)
        memcpy(image_pixel(&part, 0, y), image_pixel(photo, (int)from.xmin, (int)from.ymin + y),
               image_bytes(part.width, 1));
    image_scale(&part, &scaled);
    for (int y = 0; y < scaled.height; y++)
        memcpy(image_pixel(square, (int)to.xmin, (int)to.ymin + y), image_pixel(&scaled, 0, y),
               image_bytes(scaled.width, 1));
}

WIDEST_VECTORS void crop_normalise(Crop *crop)
{
    enum { PIXELS = CROP_SIDE * CROP_SIDE };
    const uint32_t beyond = BEYOND_PHOTO * 0x01010101U;
    const float darkest = 12; // a gain above this one's would show only noise
    uint32_t pixels[PIXELS], blue = 0, green = 0, red = 0, count = 1;
    memcpy(pixels, crop->pixels, sizeof pixels);
#pragma omp simd reduction(+ : blue, green, red, count)
    for (int i = 0; i < PIXELS; i++) {
        const uint32_t pixel = pixels[i] == beyond ? 0 : pixels[i];
        blue += pixel & 255;
        green += pixel >> 8 & 255;
        red += pixel >> 16 & 255;
        count += pixels[i] != beyond;
    }
    const uint32_t sums[] = {blue, green, red};
    const float grey = darkest + (float)(blue + green + red) / (float)(3 * count);
    uint32_t gains[3];
    for (int c = 0; c < 3; c++)
        gains[c] = (uint32_t)(256 * BEYOND_PHOTO /
                              sqrtf(grey * (darkest + (float)sums[c] / (float)count)));
#pragma omp simd
    for (int i = 0; i < PIXELS; i++) {
        const uint32_t pixel = pixels[i];
        const uint32_t lit = MIN((pixel & 255) * gains[0] >> 8, 255) |
                             MIN((pixel >> 8 & 255) * gains[1] >> 8, 255) << 8 |
                             MIN((pixel >> 16 & 255) * gains[2] >> 8, 255) << 16;
        pixels[i] = pixel == beyond ? beyond : lit;
    }
    memcpy(crop->pixels, pixels, sizeof pixels);
}

void crop_cut(Crop *crop, const Image *photo, Box box)
{
    crop_fill(&(Image){CROP_SIDE, CROP_SIDE, crop->pixels}, photo, box);
    crop_normalise(crop);
    crop_set_guide(crop, box, (Box){0, 0, photo->width, photo->height});
}
