#include "model/train/photo_cache.h"
#include "tests/model/discs.h"
#include "tests/support/sandbox.h"

TestSuite(photo_cache, .init = sandbox_enter, .fini = sandbox_leave);

enum { SIZE = 100, COUNT = 5 };

static Error error;

Test(photo_cache, copies_that_do_not_fit_in_memory_come_back_exactly_without_decoding)
{
    g_auto(Discs) discs = discs_new(COUNT, 450, 301, 48, 1);
    g_setenv("TMPDIR", ".", TRUE);
    PhotoCache cache = {discs.samples, COUNT, .size = SIZE};
    const size_t room = image_bytes(SIZE, 2 * SIZE);
    cr_assert(photo_cache_fill(&cache, room, INFINITY, NULL, &error));
    cr_assert(cache.memory_bytes > 0 && cache.memory_bytes <= room);
    for (int i = 0; i < COUNT; i++) {
        g_auto(Image) decoded = {0}, spare = {0};
        cr_assert(photo_load(discs.samples[i].path, SIZE, &decoded, &(PhotoInfo){0}, &error));
        shell_ok("rm %s", discs.samples[i].path);
        const Image *copy = photo_cache_get(&cache, i, &spare, &error);
        cr_assert(copy && copy->width == decoded.width && copy->height == decoded.height);
        cr_assert_arr_eq(copy->pixels, decoded.pixels, image_bytes(copy->width, copy->height));
    }
    photo_cache_clear(&cache);
}

Test(photo_cache, with_no_room_anywhere_photos_are_decoded_again)
{
    g_auto(Discs) discs = discs_new(1, 450, 301, 48, 1);
    g_setenv("TMPDIR", "no-such-folder", TRUE);
    PhotoCache cache = {discs.samples, 1, .size = SIZE};
    cr_assert(photo_cache_fill(&cache, 0, INFINITY, NULL, &error));
    g_auto(Image) spare = {0};
    cr_assert_eq(photo_cache_get(&cache, 0, &spare, &error), &spare);
    cr_assert_eq(spare.width, SIZE);
    photo_cache_clear(&cache);
}
