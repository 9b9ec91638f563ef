#include "tools/starter/pictures.h"

#include "base/files.h"
#include "base/parallel.h"
#include "image/decode.h"
#include "image/encode.h"
#include "image/fingerprint.h"
#include "image/scene.h"
#include "model/leaves/shipped.h"
#include "tools/orchard.h"
#include "tools/starter/camera.h"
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

Pictures pictures_new(void)
{
    const Pictures pictures = {g_array_new(FALSE, TRUE, sizeof(Sample)),
                               g_array_new(FALSE, TRUE, sizeof(Fingerprint))};
    g_array_set_clear_func(pictures.samples, sample_clear);
    return pictures;
}

void pictures_clear(Pictures *pictures)
{
    g_array_unref(pictures->samples);
    g_array_unref(pictures->fingerprints);
}

// Returns the first of the new items.
static void *extend(GArray *array, int count)
{
    g_array_set_size(array, array->len + count);
    return array->data + (size_t)(array->len - count) * g_array_get_element_size(array);
}

// A fruit's side in a picture is mostly within these, and now and then up to NEAREST_FRUIT.
enum { FARTHEST_FRUIT = 18, NEAR_FRUIT = 80, NEAREST_FRUIT = 180, MOST_ENLARGEMENT = 4 };

// Of two fruit it takes the larger, which has more detail to enlarge.
static Box random_fruit(const GArray *boxes, Random *random)
{
    const Box first = g_array_index(boxes, Box, random_below(random, (int)boxes->len));
    const Box second = g_array_index(boxes, Box, random_below(random, (int)boxes->len));
    return box_area(first) > box_area(second) ? first : second;
}

// A part of the image, mostly around a fruit. It is not square, so that fruit are not all round.
static Box random_view(const Image *image, const GArray *boxes, Random *random)
{
    const Box fruit = boxes->len ? random_fruit(boxes, random) : (Box){0, 0, 50, 50};
    const double wanted = random_below(random, 8)
                              ? random_log_uniform(random, FARTHEST_FRUIT, NEAR_FRUIT)
                              : random_log_uniform(random, NEAR_FRUIT, NEAREST_FRUIT);
    const double side = PICTURE_SIDE / MIN(wanted / sqrt(box_area(fruit)), MOST_ENLARGEMENT);
    const double stretch = random_log_uniform(random, 0.83, 1.12);
    const double width = round(MIN(side / stretch, image->width));
    const double height = round(MIN(side * stretch, image->height));
    double x = random_uniform(random, 0, image->width - width);
    double y = random_uniform(random, 0, image->height - height);
    if (boxes->len && random_below(random, 8)) {
        x = (fruit.xmin + fruit.xmax) / 2 - width * random_uniform(random, 0.15, 0.85);
        y = (fruit.ymin + fruit.ymax) / 2 - height * random_uniform(random, 0.15, 0.85);
    }
    x = round(CLAMP(x, 0, image->width - width));
    y = round(CLAMP(y, 0, image->height - height));
    return (Box){x, y, x + width, y + height};
}

static void set_truths(Sample *sample, const GArray *boxes, Box view)
{
    const double sx = sample->width / box_width(view), sy = sample->height / box_height(view);
    Truth *truths = g_new(Truth, boxes->len);
    sample->truths = truths;
    for (guint i = 0; i < boxes->len; i++) {
        const Box whole = g_array_index(boxes, Box, i), shown = box_clip(whole, view);
        if (box_width(shown) > 0 && box_height(shown) > 0)
            truths[sample->truth_count++] = (Truth){
                box_transform(shown, sx, sy, -sx * view.xmin, -sy * view.ymin),
                .difficult = box_area(shown) < LEAST_SHOWN * box_area(whole),
            };
    }
}

// Writes a view of the image to the sample's path, and fills in the rest of the sample.
static bool save_view(Sample *sample, const Image *image, const GArray *boxes, Random *random,
                      Error *error)
{
    const Box view = random_view(image, boxes, random);
    g_auto(Image) picture = {0};
    if (!image_new(&picture, PICTURE_SIDE, PICTURE_SIDE, error))
        return false;
    ARGBScale(image_pixel(image, (int)view.xmin, (int)view.ymin), image->width * PIXEL_BYTES,
              (int)box_width(view), (int)box_height(view), picture.pixels,
              PICTURE_SIDE * PIXEL_BYTES, PICTURE_SIDE, PICTURE_SIDE, kFilterBilinear);
    if (!vary_camera(&picture, random, error))
        return false;
    g_autoptr(GBytes) jpeg =
        image_encode_jpeg(&picture, 55 + random_below(random, 41), NULL, error);
    if (!jpeg)
        return false;
    sample->width = sample->height = PICTURE_SIDE;
    sample->hash = content_hash(jpeg);
    set_truths(sample, boxes, view);
    return file_write(sample->path, g_bytes_get_data(jpeg, NULL), g_bytes_get_size(jpeg), error);
}

typedef struct {
    Sample *samples;
    Fingerprint *fingerprints;
    int first; // their place among all pictures, which names and seeds them
    const char *folder, *photo_folder;
    char **stems;
    int views;
    float *leaf_values;
} Job;

// Half of the views have another peel.
static bool add_view(const Job *job, int index, const Image *image, const GArray *boxes,
                     LeafEstimator *leaves, Error *error)
{
    Random random = random_stream(1, job->first + index);
    g_auto(Image) copy = *image;
    copy.pixels = g_memdup2(image->pixels, image_bytes(image->width, image->height));
    if (random_below(&random, 2) && !recolour_fruit(&copy, boxes, leaves, &random, error))
        return false;
    job->samples[index].path = g_strdup_printf("%s/%d.jpg", job->folder, job->first + index);
    return save_view(&job->samples[index], &copy, boxes, &random, error);
}

static bool add_photo(void *context, int photo, Error *error)
{
    const Job *job = context;
    g_auto(Image) image = {0};
    g_autoptr(GArray) boxes = g_array_new(FALSE, FALSE, sizeof(Box));
    uint64_t hash;
    if (!orchard_load(job->photo_folder, job->stems[photo], 0, &image, boxes, &hash, error))
        return false;
    job->fingerprints[photo] =
        fingerprint_of_image(hash, &image, (Box *)boxes->data, (int)boxes->len);
    if (job->views == 0) {
        job->samples[photo] = (Sample){
            .path = g_strdup_printf("%s/%s.jpg", job->photo_folder, job->stems[photo]),
            .width = image.width,
            .height = image.height,
            .hash = hash,
        };
        set_truths(&job->samples[photo], boxes, (Box){0, 0, image.width, image.height});
        return true;
    }
    g_autoptr(LeafEstimator) leaves = leaf_estimator_new(job->leaf_values, error);
    bool ok = leaves;
    for (int index = photo * job->views; ok && index < (photo + 1) * job->views; index++) {
        ok = add_view(job, index, &image, boxes, leaves, error);
        job->samples[index].hash = hash;
    }
    return ok;
}

static bool add_scene(void *context, int index, Error *error)
{
    const Job *job = context;
    Random random = random_stream(2, index);
    const int side = (int)(PICTURE_SIDE * random_log_uniform(&random, 1, 3));
    Scene scene;
    if (!scene_render(&scene, side, side, index % SCENE_BARE, &random, error))
        return false;
    g_auto(Image) image = scene.image;
    g_autoptr(GArray) boxes = g_array_new(FALSE, FALSE, sizeof(Box));
    for (int i = 0; i < scene.fruit_count; i++)
        g_array_append_val(boxes, scene.fruit[i].box);
    g_autoptr(LeafEstimator) leaves = leaf_estimator_new(job->leaf_values, error);
    return leaves && add_view(job, index, &image, boxes, leaves, error);
}

static bool add_all(Pictures *pictures, Job job, bool (*add)(void *, int, Error *), int count,
                    Error *error)
{
    g_autofree float *leaf_values = job.leaf_values = shipped_leaf_values(error);
    job.first = (int)pictures->samples->len;
    job.samples = extend(pictures->samples, count * MAX(job.views, 1));
    return leaf_values && parallel_run(add, &job, count, NULL, NULL, error);
}

bool pictures_add_photos(Pictures *pictures, const char *photo_folder, char **stems, int views,
                         const char *folder, Error *error)
{
    const int count = (int)g_strv_length(stems);
    const Job job = {.fingerprints = extend(pictures->fingerprints, count),
                     .folder = folder,
                     .photo_folder = photo_folder,
                     .stems = stems,
                     .views = views};
    return add_all(pictures, job, add_photo, count, error);
}

bool pictures_add_scenes(Pictures *pictures, int count, const char *folder, Error *error)
{
    return add_all(pictures, (Job){.folder = folder}, add_scene, count, error);
}
