#include "ingest/likeness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// No aligning makes near-duplicates of two photos less alike than this.
#define HOPELESS 0.2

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

// A step that a whole row or column shares, such as the horizon, says little about the view.
static void find_steps(const Signature *signature, const Tables *table, Descriptor *descriptor)
{
    const uint8_t(*grey)[SIDE] = (const uint8_t(*)[SIDE])signature->grey;
    int16_t rows[SIDE] = {0}, columns[SIDE] = {0}, shared_across[SIDE];
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            rows[y] = (int16_t)(rows[y] + grey[y][x]);
            columns[x] = (int16_t)(columns[x] + grey[y][x]);
        }
    for (int x = 0; x < SIDE - 1; x++)
        shared_across[x] = (int16_t)((columns[x + 1] - columns[x]) / SIDE);
    const int8_t *squashed = table->squashed + 510;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE - 1; x++)
            descriptor->steps[y][x][0] = squashed[grey[y][x + 1] - grey[y][x] - shared_across[x]];
    for (int y = 0; y < SIDE - 1; y++) {
        const int shared_down = (rows[y + 1] - rows[y]) / SIDE;
        for (int x = 0; x < SIDE; x++)
            descriptor->steps[y][x][1] = squashed[grey[y + 1][x] - grey[y][x] - shared_down];
    }
}

static bool is_blank(const Descriptor *descriptor, const Tables *table)
{
    const int8_t *steps = (const int8_t *)descriptor->steps, faint = table->squashed[510 + 2];
    int busy = 0;
    for (size_t i = 0; i < sizeof descriptor->steps; i++)
        busy += abs(steps[i]) > faint;
    return busy < MIN_BUSY_STEPS;
}

void descriptor_of(const Signature *signature, Descriptor *descriptor)
{
    *descriptor = (Descriptor){.signature = signature, .sketch = sketch_of(signature, tables())};
    find_steps(signature, tables(), descriptor);
    descriptor->blank = is_blank(descriptor, tables());
}

typedef struct {
    int product, a_energy, b_energy;
} Sums;

// Of the 8 x 8 cells from `a` and `b` on. The sizes are fixed, so that it becomes a few vector
// steps.
static Sums quarter_sums(const int8_t *a, const int8_t *b)
{
    int16_t a_cells[HALF * SIDE], b_cells[HALF * SIDE];
    for (int y = 0; y < HALF; y++)
#pragma omp simd
        for (int i = 0; i < SIDE; i++) {
            a_cells[y * SIDE + i] = (int16_t)a[y * 2 * SIDE + i];
            b_cells[y * SIDE + i] = (int16_t)b[y * 2 * SIDE + i];
        }
    Sums sums = {0};
    for (int i = 0; i < HALF * SIDE; i++) {
        sums.product += a_cells[i] * b_cells[i];
        sums.a_energy += a_cells[i] * a_cells[i];
        sums.b_energy += b_cells[i] * b_cells[i];
    }
    return sums;
}

// A half that is plain in both, such as clear sky, counts as alike.
static double correlation(Sums first, Sums second)
{
    const double plain = 256;
    return (first.product + second.product + plain) /
           sqrt((first.a_energy + second.a_energy + plain) *
                (first.b_energy + second.b_energy + plain));
}

// Goes round the quarters, and stops at the first half that is less alike than `enough`.
static double least_alike_half(const Descriptor *a, const Descriptor *b, double enough)
{
    static const int corners[][2] = {{0, 0}, {0, HALF}, {HALF, HALF}, {HALF, 0}};
    Sums quarters[4];
    double least = 1;
    for (int i = 0; i <= 4 && least >= enough; i++) {
        const int y = corners[i % 4][0], x = corners[i % 4][1];
        if (i < 4)
            quarters[i] = quarter_sums(a->steps[y][x], b->steps[y][x]);
        if (i > 0)
            least = fmin(least, correlation(quarters[i - 1], quarters[i % 4]));
    }
    return least;
}

double likeness(const Descriptor *a, const Descriptor *b)
{
    return least_alike_half(a, b, -1);
}

bool likeness_reaches(const Descriptor *a, const Descriptor *b, double value)
{
    return least_alike_half(a, b, value) >= value;
}

// Mirroring changes the sign of the odd waves.
uint64_t sketch_in_pose(uint64_t sketch, int pose)
{
    uint64_t posed = pose & POSE_TRANSPOSED ? 0 : sketch;
    for (int bit = 0; pose & POSE_TRANSPOSED && bit < WAVES * WAVES; bit++)
        posed |= (sketch >> bit & 1) << (bit % WAVES * WAVES + bit / WAVES);
    return posed ^ (pose & POSE_MIRRORED ? 0xAAAAAAAAAAAAAAAA : 0) ^
           (pose & POSE_UPSIDE_DOWN ? 0xFF00FF00FF00FF00 : 0);
}

double likeness_in_pose(const Descriptor *a, const Descriptor *b, int pose)
{
    Signature posed;
    for (int cell = 0; cell < SIDE * SIDE; cell++) {
        const int x = pose & POSE_MIRRORED ? SIDE - 1 - cell % SIDE : cell % SIDE;
        const int y = pose & POSE_UPSIDE_DOWN ? SIDE - 1 - cell / SIDE : cell / SIDE;
        posed.grey[cell] = b->signature->grey[pose & POSE_TRANSPOSED ? x * SIDE + y : y * SIDE + x];
    }
    Descriptor descriptor = {0};
    find_steps(&posed, tables(), &descriptor);
    return likeness(a, &descriptor);
}

// With `b` moved by whole cells.
static double likeness_moved(const Descriptor *a, const Descriptor *b, int across, int down)
{
    Descriptor moved = {0};
    for (int y = MAX(down, 0); y < SIDE + MIN(down, 0); y++)
        memcpy(moved.steps[y][MAX(across, 0)], b->steps[y - down][MAX(-across, 0)],
               sizeof moved.steps[0][0] * (size_t)(SIDE - abs(across)));
    return likeness(a, &moved);
}

// Where `cell` of the window from `start` to `end` lies between two cells of the whole.
static float cell_in_window(int cell, double start, double end, int *before)
{
    const double place = start + (cell + 0.5) * (end - start) / SIDE - 0.5;
    *before = CLAMP((int)place, 0, SIDE - 2);
    return (float)CLAMP(place - *before, 0, 1);
}

// `edges` are the left, top, right and bottom of a window on `b`, in cells.
static double likeness_to_window(const Descriptor *a, const Descriptor *b,
                                 const double edges[static 4])
{
    Signature window;
    int lefts[SIDE];
    float across[SIDE];
    for (int x = 0; x < SIDE; x++)
        across[x] = cell_in_window(x, edges[0], edges[2], &lefts[x]);
    for (int y = 0; y < SIDE; y++) {
        int top = 0;
        const float down = cell_in_window(y, edges[1], edges[3], &top);
        const uint8_t *upper = b->signature->grey + top * SIDE, *lower = upper + SIDE;
        float row[SIDE];
#pragma omp simd
        for (int x = 0; x < SIDE; x++)
            row[x] = (float)upper[x] + down * (float)(lower[x] - upper[x]);
        for (int x = 0; x < SIDE; x++) {
            const float left = row[lefts[x]], right = row[lefts[x] + 1];
            window.grey[y * SIDE + x] = (uint8_t)(left + across[x] * (right - left) + 0.5F);
        }
    }
    Descriptor descriptor = {0};
    find_steps(&window, tables(), &descriptor);
    return likeness(a, &descriptor);
}

// Moves one edge at a time by half a cell, for as long as that helps, and helps enough.
static double climb(const Descriptor *a, const Descriptor *b, double edges[static 4], double best)
{
    bool improved = true;
    for (int round = 0; round < 3 && improved && best >= HOPELESS + 0.15 * round; round++) {
        improved = false;
        for (int move = 0; move < 8; move++) {
            const double step = move % 2 ? 0.5 : -0.5;
            edges[move / 2] += step;
            const double value = likeness_to_window(a, b, edges);
            improved |= value > best;
            edges[move / 2] -= value > best ? 0 : step;
            best = fmax(best, value);
        }
    }
    return best;
}

double likeness_aligned(const Descriptor *a, const Descriptor *b)
{
    const double settled = 0.8;
    double best = likeness(a, b);
    int best_across = 0, best_down = 0;
    for (int move = 0; move < 9 && best < settled; move++) {
        const int across = move % 3 - 1, down = move / 3 - 1;
        const double value = likeness_moved(a, b, across, down);
        if (value > best) {
            best = value;
            best_across = across;
            best_down = down;
        }
    }
    double edges[] = {-best_across, -best_down, SIDE - best_across, SIDE - best_down};
    return best >= settled ? best : climb(a, b, edges, best);
}
