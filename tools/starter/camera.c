#include "tools/starter/camera.h"

#include <libyuv/scale_argb.h>

static void scale_smoothly(const Image *from, Image *to)
{
    ARGBScale(from->pixels, from->width * PIXEL_BYTES, from->width, from->height, to->pixels,
              to->width * PIXEL_BYTES, to->width, to->height, kFilterBilinear);
}

// The sun falls where smooth noise is high. Sunlit patches are warm and burn out; shade is blue.
static bool dapple(Image *picture, Random *random, Error *error)
{
    g_auto(Image) coarse = {0}, noise = {0};
    const int cells = (int)random_log_uniform(random, 3, 24);
    if (!image_new(&coarse, cells, cells, error) ||
        !image_new(&noise, picture->width, picture->height, error))
        return false;
    for (size_t i = 0; i < image_bytes(cells, cells); i++)
        coarse.pixels[i] = (uint8_t)random_below(random, 256);
    scale_smoothly(&coarse, &noise);
    const double edge = random_uniform(random, 100, 180);
    const double softness = random_log_uniform(random, 30, 250);
    const double shade = random_uniform(random, 0.3, 0.9), sun = random_uniform(random, 1, 1.9);
    const double warm_up = random_uniform(random, 0, 0.15);
    for (size_t i = 0; i < image_bytes(picture->width, picture->height); i += PIXEL_BYTES) {
        const double lit = CLAMP(0.5 + (noise.pixels[i] - edge) / softness, 0, 1);
        for (int colour = 0; colour <= PIXEL_RED; colour++) {
            const double cast = 1 + warm_up * (2 * lit - 1) * (colour - PIXEL_GREEN);
            const double value = picture->pixels[i + colour] * cast * (shade + lit * (sun - shade));
            picture->pixels[i + colour] = (uint8_t)MIN(value, 255);
        }
    }
    return true;
}

static bool blur(Image *picture, Random *random, Error *error)
{
    // Unequal factors stand for motion.
    const double across = random_uniform(random, 1.2, 3);
    const double down = across * random_uniform(random, 0.85, 1.3);
    g_auto(Image) small = {0};
    if (!image_new(&small, (int)(picture->width / across), (int)(picture->height / down), error))
        return false;
    image_scale(picture, &small);
    scale_smoothly(&small, picture);
    return true;
}

static void add_noise(Image *picture, Random *random)
{
    const int reach = 3 + random_below(random, 14);
    for (size_t i = 0; i < image_bytes(picture->width, picture->height); i++) {
        const int value = picture->pixels[i] + random_below(random, 2 * reach + 1) - reach;
        picture->pixels[i] = (uint8_t)CLAMP(value, 0, 255);
    }
}

bool vary_camera(Image *picture, Random *random, Error *error)
{
    if (random_below(random, 3) == 0 && !dapple(picture, random, error))
        return false;
    if (random_below(random, 5) == 0 && !blur(picture, random, error))
        return false;
    if (random_below(random, 6) == 0)
        add_noise(picture, random);
    return true;
}
