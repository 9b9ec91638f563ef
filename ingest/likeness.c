#include "ingest/likeness.h"

#include <math.h>
#include <stdlib.h>

enum { SIDE = SIGNATURE_SIDE, HALF = SIDE / 2, WAVES = 8, MIN_BUSY_STEPS = 24 };

typedef struct {
    float waves[SIDE][WAVES];
    int8_t squashed[2 * 510 + 1]; // the signed square root, so that one bright edge cannot rule
} Tables;

static const Tables *tables(void)
{
    static Tables made;
    static gsize ready;
    if (g_once_init_enter(&ready)) {
        for (int x = 0; x < SIDE; x++)
            for (int wave = 0; wave < WAVES; wave++)
                made.waves[x][wave] = (float)cos(M_PI * wave * (x + 0.5) / SIDE);
        // Steps of one grey level are mostly rounding.
        for (int step = -510; step <= 510; step++)
            made.squashed[step + 510] =
                (int8_t)lround(copysign(5 * (sqrt(abs(step) + 2) - sqrt(2)), step));
        g_once_init_leave(&ready, 1);
    }
    return &made;
}

static uint64_t sketch_of(const Signature *signature, const Tables *table)
{
    float rows[SIDE][WAVES] = {0}, amounts[WAVES][WAVES] = {0};
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
#pragma omp simd
            for (int u = 0; u < WAVES; u++)
                rows[y][u] += table->waves[x][u] * (float)signature->grey[y * SIDE + x];
    for (int v = 0; v < WAVES; v++)
        for (int y = 0; y < SIDE; y++)
#pragma omp simd
            for (int u = 0; u < WAVES; u++)
                amounts[v][u] += table->waves[y][v] * rows[y][u];
    uint64_t sketch = 0;
    for (int bit = 0; bit < WAVES * WAVES; bit++)
        sketch |= (uint64_t)(amounts[bit / WAVES][bit % WAVES] > 0) << bit;
    return sketch;
}

void look_of(const Signature *signature, Look *look)
{
    const Tables *table = tables();
    const uint8_t(*grey)[SIDE] = (const uint8_t(*)[SIDE])signature->grey;
    *look = (Look){.sketch = sketch_of(signature, table)};
    // A step that a whole row or column shares, such as the horizon, says little about the view.
    int busy = 0;
    for (int i = 0; i < SIDE - 1; i++) {
        int across = 0, down = 0;
        for (int j = 0; j < SIDE; j++) {
            across += grey[j][i + 1] - grey[j][i];
            down += grey[i + 1][j] - grey[i][j];
        }
        for (int j = 0; j < SIDE; j++) {
            const int steps[] = {grey[j][i + 1] - grey[j][i] - across / SIDE,
                                 grey[i + 1][j] - grey[i][j] - down / SIDE};
            look->steps[j][i][0] = table->squashed[steps[0] + 510];
            look->steps[i][j][1] = table->squashed[steps[1] + 510];
            busy += (abs(steps[0]) > 2) + (abs(steps[1]) > 2);
        }
    }
    look->blank = busy < MIN_BUSY_STEPS;
}

typedef struct {
    int product, a_energy, b_energy;
} Sums;

static void add_cells(Sums *sums, const int8_t *a, const int8_t *b, int cells)
{
    int product = 0, a_energy = 0, b_energy = 0;
#pragma omp simd reduction(+ : product, a_energy, b_energy)
    for (int i = 0; i < 2 * cells; i++) {
        product += a[i] * b[i];
        a_energy += a[i] * a[i];
        b_energy += b[i] * b[i];
    }
    *sums = (Sums){sums->product + product, sums->a_energy + a_energy, sums->b_energy + b_energy};
}

// A half that is plain in both, such as clear sky, counts as alike.
static double correlation(Sums first, Sums second)
{
    const double plain = 256;
    return (first.product + second.product + plain) /
           sqrt((first.a_energy + second.a_energy + plain) *
                (first.b_energy + second.b_energy + plain));
}

double likeness(const Look *a, const Look *b, int across, int down)
{
    Sums quarters[2][2] = {0};
    const int left = MAX(across, 0), right = SIDE + MIN(across, 0);
    for (int y = MAX(down, 0); y < SIDE + MIN(down, 0); y++) {
        add_cells(&quarters[y / HALF][0], a->steps[y][left], b->steps[y - down][left - across],
                  HALF - left);
        add_cells(&quarters[y / HALF][1], a->steps[y][HALF], b->steps[y - down][HALF - across],
                  right - HALF);
    }
    double least = 1;
    for (int i = 0; i < 2; i++)
        least = fmin(least, fmin(correlation(quarters[i][0], quarters[i][1]),
                                 correlation(quarters[0][i], quarters[1][i])));
    return least;
}

double likeness_with_shift(const Look *a, const Look *b)
{
    double best = -1;
    for (int down = -1; down <= 1; down++)
        for (int across = -1; across <= 1; across++)
            best = fmax(best, likeness(a, b, across, down));
    return best;
}
