// Kernels for trying engines: random operands, and a plain convolution to hold results against.
#include "cuda/kernels/common.cuh"

KERNEL noise(void *elements, size_t count, unsigned seed, float size)
{
    EACH_INDEX (count, 1) {
        unsigned bits = (unsigned)index + seed * 0x9e3779b9U;
        bits = (bits ^ bits >> 16) * 0x85ebca6bU;
        bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
        static_cast<T *>(elements)[index] = (T)(size * ((float)(bits >> 8) / (1 << 23) - 1));
    }
}

void launch_noise(Queue *queue, TensorType type, void *elements, size_t count, unsigned seed,
                  float size)
{
    launch(queue, FOR_TYPE(type, noise), flat_blocks(count), THREADS, elements, count, seed, size);
}

template <typename T> DEVICE float value_at(const void *elements, size_t index)
{
    return (float)static_cast<const T *>(elements)[index];
}

// For values near 1. False for a NaN.
template <typename T> DEVICE bool is_close(float expected, float found)
{
    const float tolerance = sizeof(T) == 2 ? 0.05F : 0.002F;
    return fabsf(expected - found) <= tolerance * (1 + fabsf(expected));
}

// Threads race to write `disputed`, and any of their elements will do.
KERNEL compare(ResultCheck check)
{
    EACH_INDEX (check.count, 1) {
        const float found = value_at<T>(check.result, index);
        if (!isfinite(found))
            check.verdict->is_wrong = 1;
        else if (check.rival && !is_close<T>(value_at<T>(check.rival, index), found))
            check.verdict->disputed = index + 1;
    }
}

// The first sample is the disputed element, or else the last. The golden ratio spreads the others
// over all photos, places and channels.
DEVICE size_t sampled_element(const ResultCheck &check, int sample)
{
    if (sample == 0)
        return (check.verdict->disputed ? check.verdict->disputed : check.count) - 1;
    return (size_t)(((sample - 1) * 0x9e3779b97f4a7c15ULL) >> 8) % check.count;
}

// An element of y, a tap of the kernel, and a channel of x within its group.
struct Product {
    int photo, row, column, out, tap, in;
};

// Takes the lowest digit off a number of mixed bases.
DEVICE int take(size_t &number, int base)
{
    const int digit = (int)(number % base);
    number /= base;
    return digit;
}

SHARED size_t product_count(const Convolution &c)
{
    if (c.op == OP_CONV_WEIGHT_GRAD)
        return (size_t)c.batch * c.out_height * c.out_width;
    return (size_t)c.kernel * c.kernel * (c.op == OP_CONV ? c.channels : c.out_channels) / c.groups;
}

// One of the products that add up to an element of the result. False if the stride skips it.
DEVICE bool find_product(const Convolution &c, size_t element, size_t term, Product &p)
{
    const int group_in = c.channels / c.groups, group_out = c.out_channels / c.groups;
    if (c.op == OP_CONV_DATA_GRAD) {
        const int channel = take(element, c.channels);
        p.in = channel % group_in;
        p.out = channel / group_in * group_out + take(term, group_out);
        p.tap = (int)term;
        const int across = take(element, c.width) + c.padding - p.tap % c.kernel;
        const int down = take(element, c.height) + c.padding - p.tap / c.kernel;
        p.photo = (int)element;
        p.column = across / c.stride;
        p.row = down / c.stride;
        return across >= 0 && across % c.stride == 0 && p.column < c.out_width && down >= 0 &&
               down % c.stride == 0 && p.row < c.out_height;
    }
    size_t &of_weight = c.op == OP_CONV ? term : element, &of_y = c.op == OP_CONV ? element : term;
    p.in = take(of_weight, group_in);
    p.tap = take(of_weight, c.kernel * c.kernel);
    p.out = take(element, c.out_channels);
    p.column = take(of_y, c.out_width);
    p.row = take(of_y, c.out_height);
    p.photo = (int)of_y;
    return true;
}

template <typename T> DEVICE float multiply(const ResultCheck &check, const Product &p)
{
    const Convolution &c = check.conv;
    const int row = p.row * c.stride - c.padding + p.tap / c.kernel;
    const int column = p.column * c.stride - c.padding + p.tap % c.kernel;
    if (row < 0 || row >= c.height || column < 0 || column >= c.width)
        return 0;
    const int group_in = c.channels / c.groups, group = p.out / (c.out_channels / c.groups);
    const size_t x_pixel = ((size_t)p.photo * c.height + row) * c.width + column;
    const size_t y_pixel = ((size_t)p.photo * c.out_height + p.row) * c.out_width + p.column;
    const size_t tap = (size_t)p.out * c.kernel * c.kernel + p.tap;
    float product = 1;
    if (c.op != OP_CONV_DATA_GRAD)
        product *= value_at<T>(check.x, x_pixel * c.channels + (size_t)group * group_in + p.in);
    if (c.op != OP_CONV_WEIGHT_GRAD)
        product *= value_at<T>(check.weight, tap * group_in + p.in);
    if (c.op != OP_CONV)
        product *= value_at<T>(check.y, y_pixel * c.out_channels + p.out);
    return product;
}

// A thread has one sample, and a block one slice of the products.
KERNEL sum_slices(ResultCheck check)
{
    static_assert(CHECKED_SAMPLES == THREADS, "a block has a thread for each sample");
    const size_t element = sampled_element(check, threadIdx.x), count = product_count(check.conv);
    float sum = 0;
    for (size_t term = blockIdx.x; term < count; term += gridDim.x) {
        Product product;
        if (find_product(check.conv, element, term, product))
            sum += multiply<T>(check, product);
    }
    check.verdict->sums[blockIdx.x][threadIdx.x] = sum;
}

KERNEL judge_samples(ResultCheck check, int slices)
{
    const Convolution &c = check.conv;
    const size_t element = sampled_element(check, threadIdx.x);
    float y = c.bias ? check.bias[element % c.out_channels] : 0;
    for (int slice = 0; slice < slices; slice++)
        y += check.verdict->sums[slice][threadIdx.x];
    if (c.activation == ACTIVATION_RELU)
        y = larger(y, 0);
    if (c.activation == ACTIVATION_SILU)
        y *= sigmoid(y);
    if (c.drop)
        y *= check.drop[element / (check.count / c.batch)];
    if (c.addend)
        y += value_at<T>(check.addend, element);
    if (!is_close<T>(y, value_at<T>(check.result, element)))
        check.verdict->is_wrong = 1;
}

void launch_result_check(Queue *queue, const ResultCheck *check)
{
    const TensorType type = check->conv.type;
    const int wanted = divide_up(product_count(check->conv), 64);
    const int slices = wanted < CHECK_SLICES ? wanted : CHECK_SLICES;
    launch(queue, FOR_TYPE(type, compare), flat_blocks(check->count), THREADS, *check);
    launch(queue, FOR_TYPE(type, sum_slices), slices, THREADS, *check);
    launch(queue, FOR_TYPE(type, judge_samples), 1, THREADS, *check, slices);
}
