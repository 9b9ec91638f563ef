#include "tests/video/films.h"

#include "image/scene.h"

enum { SCENE_WIDTH = 256, BLUR_SHRINKS_BY = 4 };

// Neighbouring frames need the same two.
static const Image *scene_at(int row, int number)
{
    static Image scenes[2];
    static int keys[2];
    const int key = 1000 * row + number + 1, slot = number % 2;
    if (keys[slot] != key) {
        Scene scene;
        Random random = random_stream(11, key);
        cr_assert(
            scene_render(&scene, SCENE_WIDTH, FILM_HEIGHT, SCENE_LEAFY, &random, &(Error){0}));
        image_clear(&scenes[slot]);
        scenes[slot] = scene.image;
        keys[slot] = key;
    }
    return &scenes[slot];
}

Image film_view(int row, int left)
{
    const Image view = {FILM_WIDTH, FILM_HEIGHT, g_malloc(image_bytes(FILM_WIDTH, FILM_HEIGHT))};
    for (int x = 0; x < FILM_WIDTH; x++) {
        const Image *scene = scene_at(row, (left + x) / SCENE_WIDTH);
        for (int y = 0; y < FILM_HEIGHT; y++)
            memcpy(image_pixel(&view, x, y), image_pixel(scene, (left + x) % SCENE_WIDTH, y),
                   PIXEL_BYTES);
    }
    return view;
}

static void blur(Image *image)
{
    g_auto(Image) small = {0};
    cr_assert(image_new(&small, image->width / BLUR_SHRINKS_BY, image->height / BLUR_SHRINKS_BY,
                        &(Error){0}));
    image_scale(image, &small);
    image_scale(&small, image);
}

GArray *film_shots(const char *path, int row, const Shot *shots)
{
    Error error;
    g_autoptr(VideoWriter) writer =
        video_create(path, FILM_WIDTH, FILM_HEIGHT, FILM_RATE, false, &error);
    cr_assert(writer, "%s", error.message);
    GArray *places = g_array_new(FALSE, FALSE, sizeof(int));
    for (int left = 0; shots->frames; shots++)
        for (int i = 0; i < shots->frames; i++, left += shots->pace) {
            g_auto(Image) view = film_view(row, left);
            if (i % 10 < shots->blurred)
                blur(&view);
            cr_assert(video_write(writer, &view, &error), "%s", error.message);
            g_array_append_val(places, left);
        }
    cr_assert(video_save(writer, &error), "%s", error.message);
    return places;
}

void film(const char *path, int row, int frames, int pace)
{
    g_array_unref(film_shots(path, row, (Shot[]){{frames, pace, 0}, {0}}));
}

void spoil(const char *path, double fraction, int bytes)
{
    g_autofree char *content = NULL;
    size_t size = 0;
    cr_assert(g_file_get_contents(path, &content, &size, NULL));
    Random random = {1};
    for (size_t at = (size_t)(fraction * (double)size); bytes-- > 0 && at < size; at++)
        content[at] = (char)random_below(&random, 256);
    cr_assert(g_file_set_contents(path, content, (gssize)size, NULL));
}
