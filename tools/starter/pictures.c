#include "tools/starter/pictures.h"

#include "base/files.h"
#include "base/parallel.h"
#include "image/decode.h"
#include "image/encode.h"
#include "image/scene.h"
#include "model/leaves/shipped.h"
#include "tools/orchard.h"
#include "tools/starter/recolour.h"

#include <libyuv/scale_argb.h>

// A fruit with less than this inside a view is neither target nor background.
#define LEAST_SHOWN 0.25

static void sample_clear(void *item)
{
    const Sample *sample = item;
    g_free((char *)sample->path);
    g_free((Truth *)sample->truths);
}

GArray *pictures_new(void)
{
    GArray *pictures = g_array_new(FALSE, TRUE, sizeof(Sample));
    g_array_set_clear_func(pictures, sample_clear);
    return pictures;
}

static Sample *extend(GArray *pictures, int count)
{
    g_array_set_size(pictures, pictures->len + count);
    return &g_array_index(pictures, Sample, pictures->len - count);
}

static double random_zoom(Random *random, double least, double most)
{
    return exp(random_uniform(random, log(least), log(most)));
}

// A square that holds a fruit. Of two, it takes the larger, which has more detail to enlarge.
static Box random_view(const Image *image, const GArray *boxes, double zoom, Random *random)
{
    const double side = round(MIN(image->width, image->height) / zoom);
    Box fruit = {0};
    for (int i = 0; i < 2 && boxes->len; i++) {
        const Box other = g_array_index(boxes, Box, random_below(random, (int)boxes->len));
        fruit = box_area(other) > box_area(fruit) ? other : fruit;
    }
    double x = round((fruit.xmin + fruit.xmax) / 2 - side * random_uniform(random, 0.2, 0.8));
    double y = round((fruit.ymin + fruit.ymax) / 2 - side * random_uniform(random, 0.2, 0.8));
    x = CLAMP(x, 0, image->width - side);
    y = CLAMP(y, 0, image->height - side);
    return (Box){x, y, x + side, y + side};
}

static void set_truths(Sample *sample, const GArray *boxes, Box view)
{
    const double scale = STARTER_SIZE / box_width(view);
    Truth *truths = g_new(Truth, boxes->len);
    sample->truths = truths;
    for (guint i = 0; i < boxes->len; i++) {
        const Box whole = g_array_index(boxes, Box, i), shown = box_clip(whole, view);
        if (box_width(shown) > 0 && box_height(shown) > 0)
            truths[sample->truth_count++] = (Truth){
                box_transform(shown, scale, scale, -scale * view.xmin, -scale * view.ymin),
                .difficult = box_area(shown) < LEAST_SHOWN * box_area(whole),
            };
    }
}

// Writes a view of the image to the sample's path, and fills in the rest of the sample.
static bool save_view(Sample *sample, const Image *image, const GArray *boxes, double zoom,
                      Random *random, Error *error)
{
    const Box view = random_view(image, boxes, zoom, random);
    g_auto(Image) picture = {0};
    if (!image_new(&picture, STARTER_SIZE, STARTER_SIZE, error))
        return false;
    ARGBScale(image_pixel(image, (int)view.xmin, (int)view.ymin), image->width * PIXEL_BYTES,
              (int)box_width(view), (int)box_height(view), picture.pixels,
              STARTER_SIZE * PIXEL_BYTES, STARTER_SIZE, STARTER_SIZE, kFilterBilinear);
    g_autoptr(GBytes) jpeg =
        image_encode_jpeg(&picture, 70 + random_below(random, 26), NULL, error);
    if (!jpeg)
        return false;
    sample->width = sample->height = STARTER_SIZE;
    sample->hash = content_hash(jpeg);
    set_truths(sample, boxes, view);
    return file_write(sample->path, g_bytes_get_data(jpeg, NULL), g_bytes_get_size(jpeg), error);
}

typedef struct {
    Sample *samples;
    const char *folder, *photo_folder;
    char **stems;
    int views;
    const float *leaf_values;
} Job;

static bool add_view(const Job *job, int photo, int view, LeafEstimator *leaves, Error *error)
{
    const int index = photo * job->views + view;
    Random random = random_stream(1, index);
    g_auto(Image) image = {0};
    g_autoptr(GArray) boxes = g_array_new(FALSE, FALSE, sizeof(Box));
    uint64_t hash;
    if (!orchard_load(job->photo_folder, job->stems[photo], 0, &image, boxes, &hash, error))
        return false;
    if (view > 0 && random_below(&random, 3) &&
        !recolour_fruit(&image, boxes, leaves, &random, error))
        return false;
    const double zoom = view == 0   ? 1
                        : view == 1 ? random_zoom(&random, 1, 1.5)
                                    : random_zoom(&random, 1.5, 6);
    Sample *sample = &job->samples[index];
    sample->path = g_strdup_printf("%s/%s-%d.jpg", job->folder, job->stems[photo], view);
    if (!save_view(sample, &image, boxes, zoom, &random, error))
        return false;
    sample->hash = hash;
    return true;
}

static bool add_photo(void *context, int index, Error *error)
{
    const Job *job = context;
    g_autoptr(LeafEstimator) leaves = leaf_estimator_new(job->leaf_values, error);
    bool ok = leaves;
    for (int view = 0; ok && view < job->views; view++)
        ok = add_view(job, index, view, leaves, error);
    return ok;
}

bool pictures_add_photos(GArray *pictures, const char *photo_folder, const char *list_path,
                         int views, const char *folder, Error *error)
{
    g_auto(GStrv) stems = orchard_stems(list_path, error);
    g_autofree float *leaf_values = stems ? shipped_leaf_values(error) : NULL;
    if (!leaf_values)
        return false;
    const int count = (int)g_strv_length(stems);
    Job job = {extend(pictures, count * views), folder, photo_folder, stems, views, leaf_values};
    return parallel_run(add_photo, &job, count, NULL, NULL, error);
}

static bool add_scene(void *context, int index, Error *error)
{
    const Job *job = context;
    Random random = random_stream(2, index);
    const double zoom = random_zoom(&random, 1, 5);
    const int side = (int)(STARTER_SIZE * zoom);
    Scene scene;
    if (!scene_render(&scene, side, side, index % SCENE_BARE, &random, error))
        return false;
    g_auto(Image) image = scene.image;
    g_autoptr(GArray) boxes = g_array_new(FALSE, FALSE, sizeof(Box));
    for (int i = 0; i < scene.fruit_count; i++)
        g_array_append_val(boxes, scene.fruit[i].box);
    job->samples[index].path = g_strdup_printf("%s/scene-%d.jpg", job->folder, index);
    return save_view(&job->samples[index], &image, boxes, zoom, &random, error);
}

bool pictures_add_scenes(GArray *pictures, int count, const char *folder, Error *error)
{
    Job job = {extend(pictures, count), .folder = folder};
    return parallel_run(add_scene, &job, count, NULL, NULL, error);
}
