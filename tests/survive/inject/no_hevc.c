// Preloaded, it makes libheif answer as one does that lacks its HEVC plug-in.
#include <libheif/heif.h>

int heif_have_decoder_for_format(enum heif_compression_format format)
{
    return format != heif_compression_HEVC;
}

struct heif_error heif_decode_image(const struct heif_image_handle *in_handle,
                                    struct heif_image **out_img, enum heif_colorspace colorspace,
                                    enum heif_chroma chroma,
                                    const struct heif_decoding_options *options)
{
    (void)in_handle, (void)out_img, (void)colorspace, (void)chroma, (void)options;
    return (struct heif_error){heif_error_Unsupported_feature, heif_suberror_Unsupported_codec,
                               "Unsupported codec"};
}
