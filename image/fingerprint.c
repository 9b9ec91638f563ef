#include "image/fingerprint.h"

#include <stdlib.h>

enum { WHOLE = FINGERPRINT_WHOLE_SIDE, FRUIT = FINGERPRINT_FRUIT_SIDE, FULL = 255 };

// Keeps the window large enough for each of its cells to hold about a pixel of the thumbnail, and
// clear of the edge, so that it can be moved a little.
static void place_window(double from, double to, uint8_t *start, uint8_t *end)
{
    const double margin = 3, size = CLAMP(FULL * (to - from), 26, FULL - 2 * margin);
    const double first = CLAMP(FULL * (from + to) / 2 - size / 2, margin, FULL - margin - size);
    *start = (uint8_t)lround(first);
    *end = (uint8_t)lround(first + size);
}

// The shift is in pixels of the thumbnail.
static bool take_window(const Thumbnail *thumbnail, const uint8_t *window, double dx, double dy,
                        uint8_t *cells)
{
    const Grey grey = thumbnail_grey(thumbnail);
    const Box box =
        box_clip(box_transform((Box){window[0], window[1], window[2], window[3]},
                               (double)grey.width / FULL, (double)grey.height / FULL, dx, dy),
                 grey_frame(&grey));
    if (box_width(box) < 1 || box_height(box) < 1)
        return false;
    grey_scale(&grey, box, &(Grey){FRUIT, FRUIT, cells});
    return true;
}

Fingerprint fingerprint_of(uint64_t hash, const Thumbnail *thumbnail, const Box *boxes, int count,
                           int width, int height)
{
    Box largest = count ? boxes[0] : (Box){0.4 * width, 0.4 * height, 0.6 * width, 0.6 * height};
    for (int i = 1; i < count; i++)
        largest = box_area(boxes[i]) > box_area(largest) ? boxes[i] : largest;
    Fingerprint made = {.hash = hash};
    place_window(largest.xmin / width, largest.xmax / width, &made.window[0], &made.window[2]);
    place_window(largest.ymin / height, largest.ymax / height, &made.window[1], &made.window[3]);
    take_window(thumbnail, made.window, 0, 0, made.fruit);
    const Grey grey = thumbnail_grey(thumbnail);
    grey_scale(&grey, grey_frame(&grey), &(Grey){WHOLE, WHOLE, made.whole});
    return made;
}

Fingerprint fingerprint_of_image(uint64_t hash, const Image *photo, const Box *boxes, int count)
{
    const Grey grey = grey_of_image(photo);
    Thumbnail thumbnail;
    thumbnail_make(&grey, &thumbnail);
    g_free(grey.pixels);
    return fingerprint_of(hash, &thumbnail, boxes, count, photo->width, photo->height);
}

void fingerprint_whole(const Signature *signature, uint8_t *whole)
{
    const Grey grey = {SIGNATURE_SIDE, SIGNATURE_SIDE, (uint8_t *)signature->grey};
    grey_scale(&grey, grey_frame(&grey), &(Grey){WHOLE, WHOLE, whole});
}

bool fingerprint_may_match(const Fingerprint *fingerprint, const uint8_t *whole)
{
    const int most_on_average = 3; // grey levels
    int sum = 0;
    for (int i = 0; i < WHOLE * WHOLE; i++)
        sum += abs(fingerprint->whole[i] - whole[i]);
    if (sum > most_on_average * WHOLE * WHOLE)
        return false;
    // Resizing changes a plain photo less, and so does another berry on it.
    int darkest = FULL, lightest = 0;
    for (int i = 0; i < WHOLE * WHOLE; i++) {
        darkest = MIN(darkest, whole[i]);
        lightest = MAX(lightest, whole[i]);
    }
    const int most = CLAMP((lightest - darkest) / 4, 2, 12);
    for (int i = 0; i < WHOLE * WHOLE; i++)
        if (abs(fingerprint->whole[i] - whole[i]) > most)
            return false;
    return true;
}

static int contrast_of(const uint8_t *square)
{
    return abs(square[0] - square[FRUIT + 1]) + abs(square[1] - square[FRUIT]);
}

// The mean difference over squares of four cells, in units of what noise and resampling explain:
// more where the four differ. Plain squares are left out, or a plain ground would outvote a berry;
// a window that has no others tells nothing.
static double error_of_cells(const uint8_t *wanted, const uint8_t *found)
{
    const int plain = 3; // grey levels
    double sum = 0;
    int count = 0;
    for (int y = 0; y < FRUIT - 1; y++)
        for (int x = 0; x < FRUIT - 1; x++) {
            const uint8_t *a = wanted + y * FRUIT + x, *b = found + y * FRUIT + x;
            if (MAX(contrast_of(a), contrast_of(b)) <= plain)
                continue;
            const int difference =
                a[0] + a[1] + a[FRUIT] + a[FRUIT + 1] - b[0] - b[1] - b[FRUIT] - b[FRUIT + 1];
            sum += abs(difference) / (4 * (1 + contrast_of(a) * 0.04));
            count++;
        }
    return count ? sum / count : INFINITY;
}

// Resizing moves a picture by a fraction of a pixel, so the window climbs to where it fits best.
bool fingerprint_matches(const Fingerprint *fingerprint, const Thumbnail *thumbnail)
{
    const double allowed = 0.9, hopeless = 4 * allowed, step = 0.15;
    uint8_t cells[FRUIT * FRUIT];
    if (!take_window(thumbnail, fingerprint->window, 0, 0, cells))
        return false;
    double least = error_of_cells(fingerprint->fruit, cells), shift[2] = {0};
    for (int move = 0; move < 12 && least > allowed && least < hopeless; move++) {
        double tried[] = {shift[0], shift[1]};
        tried[move % 2] += move % 4 < 2 ? step : -step;
        if (!take_window(thumbnail, fingerprint->window, tried[0], tried[1], cells))
            return false;
        const double error = error_of_cells(fingerprint->fruit, cells);
        if (error < least) {
            least = error;
            shift[move % 2] = tried[move % 2];
        }
    }
    return least <= allowed;
}
