#include "model/graph/elements.h"

#include <math.h>
#include <string.h>

double element_round(TensorType type, double value)
{
    if (type_bytes(type) != 2 || !isfinite(value))
        return value;
    uint16_t element;
    element_set(type, &element, 0, value);
    return element_get(type, &element, 0);
}

static uint16_t to_bf16(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

static float from_bf16(uint16_t element)
{
    const uint32_t bits = (uint32_t)element << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// Spelt out, since not every compiler has _Float16.
static uint16_t to_f16(double value)
{
    const int sign = signbit(value) ? 0x8000 : 0;
    if (!(fabs(value) < 65520))
        return isnan(value) ? 0x7e00 : sign | 0x7c00;
    const int exponent = fabs(value) < 0x1p-14 ? -14 : ilogb(value);
    return sign | ((exponent + 14) * 1024 + (int)rint(ldexp(fabs(value), 10 - exponent)));
}

static double from_f16(uint16_t element)
{
    const int exponent = element >> 10 & 31, fraction = element & 1023;
    const double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                        : exponent == 0 ? ldexp(fraction, -24)
                                        : ldexp(1024 + fraction, exponent - 25);
    return element & 0x8000 ? -size : size;
}

void element_set(TensorType type, void *elements, size_t index, double value)
{
    if (type == TYPE_F32)
        ((float *)elements)[index] = (float)value;
    else if (type == TYPE_U8)
        ((uint8_t *)elements)[index] = (uint8_t)value;
    else
        ((uint16_t *)elements)[index] = type == TYPE_BF16 ? to_bf16((float)value) : to_f16(value);
}

double element_get(TensorType type, const void *elements, size_t index)
{
    if (type == TYPE_F32)
        return ((const float *)elements)[index];
    if (type == TYPE_U8)
        return ((const uint8_t *)elements)[index];
    const uint16_t element = ((const uint16_t *)elements)[index];
    return type == TYPE_BF16 ? from_bf16(element) : from_f16(element);
}
