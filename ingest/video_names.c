#include "ingest/video_names.h"

#include "base/digest.h"
#include "base/paths.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum { ID_DIGITS = 10, NUMBER_DIGITS = 6, MOST_STEM_LETTERS = 48, SAMPLE_BYTES = 1 << 16 };

bool video_id_of(const char *file, VideoId *id)
{
    const int video = open(file, O_RDONLY | O_CLOEXEC);
    if (video < 0)
        return false;
    g_autofree uint8_t *sample = g_malloc0(2 * (size_t)SAMPLE_BYTES);
    const off_t size = lseek(video, 0, SEEK_END);
    const bool ok =
        size >= 0 && pread(video, sample, SAMPLE_BYTES, 0) >= 0 &&
        pread(video, sample + SAMPLE_BYTES, SAMPLE_BYTES, MAX(0, size - SAMPLE_BYTES)) >= 0;
    close(video);
    *id = digest_bytes((uint64_t)size, sample, 2 * (size_t)SAMPLE_BYTES) >> (64 - 4 * ID_DIGITS);
    return ok;
}

char *video_folder_name(const char *video, VideoId id)
{
    g_autofree char *bytes = path_stem(video);
    g_autofree char *stem = g_utf8_make_valid(bytes + strspn(bytes, "."), -1);
    if (g_utf8_strlen(stem, -1) > MOST_STEM_LETTERS)
        *g_utf8_offset_to_pointer(stem, MOST_STEM_LETTERS) = '\0';
    return g_strdup_printf("%s-v%0*" PRIx64, stem, ID_DIGITS, id);
}

char *video_frame_name(const char *folder_name, int number)
{
    return g_strdup_printf("%s-%0*d.jpg", folder_name, NUMBER_DIGITS, number);
}

// What follows the last id in the name, or NULL.
static const char *after_id(const char *name, VideoId *id)
{
    const char *after = NULL;
    for (const char *at = name; (at = strstr(at, "-v"));) {
        at += strlen("-v");
        if (strspn(at, "0123456789abcdef") == ID_DIGITS) {
            *id = g_ascii_strtoull(at, NULL, 16);
            after = at + ID_DIGITS;
        }
    }
    return after;
}

bool video_folder_parse(const char *name, VideoId *id)
{
    const char *after = after_id(name, id);
    return after && !*after;
}

bool video_frame_parse(const char *name, VideoId *id, int *number)
{
    const char *after = after_id(name, id);
    if (!after || *after != '-' || strspn(after + 1, "0123456789") < NUMBER_DIGITS)
        return false;
    *number = (int)MIN(g_ascii_strtoull(after + 1, NULL, 10), G_MAXINT);
    return true;
}
