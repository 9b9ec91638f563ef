#include "image/video_hdr.h"

#include <math.h>

// Light is held in integers. WHITE is a sheet of paper, which BT.2408 puts at 203 cd/m².
enum { WHITE = 8192, BRIGHTEST = 8 * WHITE - 1, MATRIX_ONE = 4096 };
#define WHITE_NITS 203.0

// Light above this fraction of white is pressed into the range that is left.
#define KNEE 0.6

typedef struct {
    int hlg[256], pq[256]; // from a code to light
    uint8_t code[BRIGHTEST + 1];
} Curves;

static double hlg_nits(double signal)
{
    const double scene = signal <= 0.5
                             ? signal * signal / 3
                             : (exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
    return 1000 * pow(scene, 1.2);
}

static double pq_nits(double signal)
{
    const double power = pow(signal, 1 / 78.84375);
    return 10000 * pow(fmax(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power), 1 / 0.15930176);
}

static void *make_curves(void *memory)
{
    Curves *curves = memory;
    for (int i = 0; i < 256; i++) {
        curves->hlg[i] = (int)fmin(hlg_nits(i / 255.0) / WHITE_NITS * WHITE + 0.5, BRIGHTEST);
        curves->pq[i] = (int)fmin(pq_nits(i / 255.0) / WHITE_NITS * WHITE + 0.5, BRIGHTEST);
    }
    for (int i = 0; i <= BRIGHTEST; i++) {
        const double light = (double)i / WHITE, over = (light - KNEE) / (1 - KNEE);
        const double shown = over > 0 ? KNEE + (1 - KNEE) * over / (1 + over) : light;
        curves->code[i] = (uint8_t)lround(255 * pow(shown, 1 / 2.4));
    }
    return curves;
}

void hdr_tone_map(Image *image, bool pq)
{
    static Curves memory;
    static GOnce once = G_ONCE_INIT;
    const Curves *curves = g_once(&once, make_curves, &memory);
    const int *light = pq ? curves->pq : curves->hlg;
    uint8_t *const end = image->pixels + image_bytes(image->width, image->height);
    for (uint8_t *pixel = image->pixels; pixel < end; pixel += PIXEL_BYTES) {
        const int r = light[pixel[PIXEL_RED]], g = light[pixel[PIXEL_GREEN]];
        const int b = light[pixel[PIXEL_BLUE]];
        // From BT.2020's primaries to BT.709's.
        const int red = (6801 * r - 2407 * g - 298 * b) / MATRIX_ONE;
        const int green = (-510 * r + 4640 * g - 34 * b) / MATRIX_ONE;
        const int blue = (-74 * r - 412 * g + 4582 * b) / MATRIX_ONE;
        pixel[PIXEL_RED] = curves->code[CLAMP(red, 0, BRIGHTEST)];
        pixel[PIXEL_GREEN] = curves->code[CLAMP(green, 0, BRIGHTEST)];
        pixel[PIXEL_BLUE] = curves->code[CLAMP(blue, 0, BRIGHTEST)];
    }
}
