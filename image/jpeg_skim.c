// A draft needs at most four of a block's 64 coefficients, but the rest must be passed over to find
// the next block. libjpeg decodes them one by one; here one look-up passes over several. Headers
// and tables are libjpeg's work. The terms are those of ITU-T T.81, annex F.
#include "image/jpeg_skim.h"

#include <libyuv/convert_argb.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

enum {
    WINDOW = 11,        // bits that one look-up sees
    COEFFICIENTS = 64,  // of a block
    END_OF_BLOCK = 128, // added to an advance
    NOT_IN_WINDOW = 64, // an advance that no block has room for
    LAST_WANTED = 4,    // zigzag places 1, 2 and 4 are the slopes across, down and diagonally
    SLACK_BYTES = 4096, // more than the blocks of one MCU can take
};

typedef struct {
    uint8_t length, symbol; // a length of 0 is no code
} Code;

// What the whole symbols in a window, with their extra bits, amount to.
typedef struct {
    uint8_t bits, advance;
} Leap;

typedef struct {
    const JHUFF_TBL *source;
    Code codes[1 << WINDOW];
    Leap leaps[1 << WINDOW]; // for AC tables
} Table;

// `buffer` holds `count` unread bits at its top.
typedef struct {
    uint64_t buffer;
    unsigned count;
    const uint8_t *next;
} Bits;

// How many places in the zigzag an AC symbol moves on.
static inline int advance_of(int symbol)
{
    return symbol & 15 || symbol == 0xf0 ? (symbol >> 4) + 1 : END_OF_BLOCK;
}

// libjpeg has already refused a table with more codes than their lengths allow.
static void fill_codes(Table *table, const JHUFF_TBL *source)
{
    table->source = source;
    const uint8_t *symbol = source->huffval;
    int filled = 0;
    for (int length = 1; length <= WINDOW; length++)
        for (int i = 0; i < source->bits[length]; i++, symbol++)
            for (int copy = 0; copy < 1 << (WINDOW - length); copy++)
                table->codes[filled++] = (Code){(uint8_t)length, *symbol};
    memset(table->codes + filled, 0, sizeof(Code) * (size_t)((1 << WINDOW) - filled));
}

static void fill_leaps(Table *table)
{
    for (int window = 0; window < 1 << WINDOW; window++) {
        int bits = 0, advance = 0;
        while (bits < WINDOW && advance < COEFFICIENTS / 2) {
            const Code code = table->codes[window << bits & ((1 << WINDOW) - 1)];
            if (code.length == 0 || bits + code.length > WINDOW)
                break;
            bits += code.length + (code.symbol & 15);
            advance += advance_of(code.symbol);
        }
        table->leaps[window] = (Leap){(uint8_t)bits, (uint8_t)(bits ? advance : NOT_IN_WINDOW)};
    }
}

static Code long_code(const JHUFF_TBL *source, uint64_t buffer)
{
    uint64_t first = 0;
    for (int length = 1, index = 0; length <= 16; length++) {
        const uint64_t offset = (buffer >> (64 - length)) - first;
        if (offset < source->bits[length])
            return (Code){(uint8_t)length, source->huffval[index + (int)offset]};
        index += source->bits[length];
        first = (first + source->bits[length]) << 1;
    }
    return (Code){0};
}

// Gives the next window, and tops the buffer up to 56 bits or more. No step takes more than 31, so
// the window is there before the top-up, and need not wait for it.
static inline unsigned next_window(Bits *bits)
{
    const unsigned window = (unsigned)(bits->buffer >> (64 - WINDOW));
    uint64_t word;
    memcpy(&word, bits->next, sizeof word);
    bits->buffer |= GUINT64_FROM_BE(word) >> bits->count;
    bits->next += (63 - bits->count) >> 3;
    bits->count |= 56;
    return window;
}

static inline void drop(Bits *bits, unsigned count)
{
    bits->buffer <<= count;
    bits->count -= count;
}

// Gives the symbol, or -1 for bits that are no code. `value` is what its extra bits say.
static inline int read_symbol(Bits *bits, const Table *table, int *value)
{
    Code code = table->codes[next_window(bits)];
    if (G_UNLIKELY(code.length == 0))
        code = long_code(table->source, bits->buffer);
    const unsigned size = code.symbol & 15;
    const int extra = (int)(bits->buffer << code.length >> 1 >> (63 - size));
    const int negative = -(2 * extra < 1 << size);
    *value = extra - (negative & ((1 << size) - 1));
    drop(bits, code.length + size);
    return code.length ? code.symbol : -1;
}

// Fills `zigzag` up to place `wanted`, and perhaps some way past it. Place 0 is a difference.
static inline bool read_block(Bits *bits, const Table *dc, const Table *ac, int wanted, int *zigzag)
{
    int value = 0, place = 1;
    if (read_symbol(bits, dc, &zigzag[0]) < 0)
        return false;
    while (place <= wanted) {
        const int symbol = read_symbol(bits, ac, &value);
        if (symbol < 0)
            return false;
        zigzag[place + (symbol >> 4)] = value;
        place += advance_of(symbol);
    }
    while (place < COEFFICIENTS) {
        const Leap leap = ac->leaps[next_window(bits)];
        if (G_LIKELY(((place + leap.advance) & ~END_OF_BLOCK) < COEFFICIENTS)) {
            drop(bits, leap.bits);
            place += leap.advance;
            continue;
        }
        // A full block has no end symbol, so a leap could land in the next.
        const int symbol = read_symbol(bits, ac, &value);
        if (symbol < 0)
            return false;
        place += advance_of(symbol);
    }
    return place == COEFFICIENTS || place >= END_OF_BLOCK;
}

typedef struct {
    const struct jpeg_decompress_struct *jpeg;
    Table dc[NUM_HUFF_TBLS], ac[NUM_HUFF_TBLS];
    float weights[LAST_WANTED + 1]; // from a coefficient to its part in a quarter's mean grey
    int side;                       // pixels for a block: 1 or 2
    uint8_t *grey;                  // whole MCUs, so perhaps larger than the picture
    int stride;
} Skimmer;

static inline uint8_t to_grey(float value)
{
    const int level = (int)(value + 128.5F);
    return (uint8_t)CLAMP(level, 0, 255);
}

static inline void paint_block(const Skimmer *skimmer, int16_t level, const int *zigzag,
                               uint8_t *at)
{
    const float mean = skimmer->weights[0] * (float)level;
    if (skimmer->side == 1) {
        *at = to_grey(mean);
        return;
    }
    const float across = skimmer->weights[1] * (float)zigzag[1];
    const float down = skimmer->weights[2] * (float)zigzag[2];
    const float twist = skimmer->weights[4] * (float)zigzag[4];
    at[0] = to_grey(mean + down + across + twist);
    at[1] = to_grey(mean + down - across - twist);
    at[skimmer->stride] = to_grey(mean - down + across - twist);
    at[skimmer->stride + 1] = to_grey(mean - down - across + twist);
}

// Reads the MCUs from `first` up to `end`, which must take exactly `size` bytes.
static bool read_interval(const Skimmer *skimmer, const uint8_t *bytes, size_t size, int first,
                          int end)
{
    const struct jpeg_decompress_struct *jpeg = skimmer->jpeg;
    const jpeg_component_info *luma = jpeg->cur_comp_info[0];
    const int side = skimmer->side, per_row = (int)jpeg->MCUs_per_row;
    const int wanted = side == 2 ? LAST_WANTED : 0;
    Bits bits = {.next = bytes};
    next_window(&bits);
    int16_t level = 0;
    for (int mcu = first; mcu < end; mcu++) {
        uint8_t *corner = skimmer->grey +
                          (size_t)(mcu / per_row * luma->MCU_height * side) * skimmer->stride +
                          mcu % per_row * luma->MCU_width * side;
        for (int block = 0, x = 0; block < jpeg->blocks_in_MCU; block++) {
            const jpeg_component_info *component = jpeg->cur_comp_info[jpeg->MCU_membership[block]];
            int zigzag[LAST_WANTED + 16];
            zigzag[1] = zigzag[2] = zigzag[4] = 0;
            if (!read_block(&bits, &skimmer->dc[component->dc_tbl_no],
                            &skimmer->ac[component->ac_tbl_no], component == luma ? wanted : 0,
                            zigzag))
                return false;
            if (component != luma)
                continue;
            level = (int16_t)(level + zigzag[0]);
            paint_block(skimmer, level, zigzag, corner + x * side);
            if (++x == luma->MCU_width) {
                x = 0;
                corner += side * skimmer->stride;
            }
        }
        if (bits.next > bytes + size + sizeof bits.buffer)
            return false;
    }
    return (size_t)(bits.next - bytes) - bits.count / 8 == size;
}

// Copies the data up to the next marker, less the zero that follows each 0xff. Gives its size.
static size_t unstuff(const uint8_t **from, const uint8_t *end, uint8_t *to)
{
    size_t size = 0;
    for (bool stuffed = true; stuffed;) {
        const uint8_t *mark = memchr(*from, 0xff, (size_t)(end - *from));
        stuffed = mark && mark + 1 < end && mark[1] == 0;
        const size_t run = (size_t)((mark ? mark : end) - *from) + stuffed;
        memcpy(to + size, *from, run);
        size += run;
        *from += run + stuffed;
    }
    return size;
}

static bool read_scan(const Skimmer *skimmer)
{
    const struct jpeg_decompress_struct *jpeg = skimmer->jpeg;
    const uint8_t *at = jpeg->src->next_input_byte, *end = at + jpeg->src->bytes_in_buffer;
    g_autofree uint8_t *plain = g_try_malloc0(jpeg->src->bytes_in_buffer + SLACK_BYTES);
    const int count = (int)(jpeg->MCUs_per_row * jpeg->MCU_rows_in_scan);
    const int interval = jpeg->restart_interval ? (int)jpeg->restart_interval : count;
    for (int first = 0; plain; first += interval, at += 2) {
        const size_t size = unstuff(&at, end, plain);
        if (!read_interval(skimmer, plain, size, first, MIN(first + interval, count)))
            return false;
        if (first + interval >= count)
            return true;
        if (end - at < 2 || at[1] != JPEG_RST0 + first / interval % 8)
            return false;
    }
    return false;
}

static bool is_ordinary(const struct jpeg_decompress_struct *jpeg)
{
    const jpeg_component_info *luma = jpeg->comp_info;
    return !jpeg->progressive_mode && !jpeg->arith_code && jpeg->scale_denom >= 4 &&
           jpeg->out_color_space == JCS_GRAYSCALE && jpeg->jpeg_color_space != JCS_RGB &&
           jpeg->comps_in_scan == jpeg->num_components && jpeg->cur_comp_info[0] == luma &&
           luma->quant_table && luma->h_samp_factor == jpeg->max_h_samp_factor &&
           luma->v_samp_factor == jpeg->max_v_samp_factor;
}

bool jpeg_skim(const struct jpeg_decompress_struct *jpeg, Image *image)
{
    if (!is_ordinary(jpeg))
        return false;
    g_autofree Skimmer *skimmer = g_new0(Skimmer, 1);
    skimmer->jpeg = jpeg;
    for (int i = 0, filled = 0; i < jpeg->comps_in_scan; i++) {
        const int dc = jpeg->cur_comp_info[i]->dc_tbl_no, ac = jpeg->cur_comp_info[i]->ac_tbl_no;
        fill_codes(&skimmer->dc[dc], jpeg->dc_huff_tbl_ptrs[dc]);
        if (filled >> ac & 1)
            continue;
        fill_codes(&skimmer->ac[ac], jpeg->ac_huff_tbl_ptrs[ac]);
        fill_leaps(&skimmer->ac[ac]);
        filled |= 1 << ac;
    }
    const jpeg_component_info *luma = jpeg->comp_info;
    const UINT16 *steps = luma->quant_table->quantval;
    const float slope = 0.9061F; // the mean of the first cosine over half a block, times root 2
    skimmer->weights[0] = (float)steps[0] / 8;
    skimmer->weights[1] = (float)steps[1] / 8 * slope;
    skimmer->weights[2] = (float)steps[DCTSIZE] / 8 * slope;
    skimmer->weights[4] = (float)steps[DCTSIZE + 1] / 8 * slope * slope;

    skimmer->side = DCTSIZE / (int)jpeg->scale_denom;
    skimmer->stride = (int)jpeg->MCUs_per_row * luma->MCU_width * skimmer->side;
    const size_t rows = (size_t)jpeg->MCU_rows_in_scan * luma->MCU_height * skimmer->side;
    g_autofree uint8_t *grey = skimmer->grey = g_try_malloc(rows * skimmer->stride);
    if (!grey || !read_scan(skimmer))
        return false;
    J400ToARGB(grey, skimmer->stride, image->pixels, image->width * PIXEL_BYTES, image->width,
               image->height);
    return true;
}
