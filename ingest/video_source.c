#include "ingest/video_source.h"

#include "base/files.h"
#include "base/paths.h"
#include "ingest/video_names.h"

#include <string.h>

#define SOURCE_NAME ".cit-source"

static char *source_in(const char *frames_folder)
{
    g_autofree char *path = path_join(frames_folder, SOURCE_NAME);
    char *video = NULL;
    g_file_get_contents(path, &video, NULL, NULL);
    return video;
}

bool video_source_save(const char *frames_folder, const char *video, Error *error)
{
    g_autofree char *path = path_join(frames_folder, SOURCE_NAME);
    g_autofree char *saved = source_in(frames_folder);
    return !g_strcmp0(saved, video) || file_write(path, video, strlen(video), error);
}

char *video_source_of(const char *photo_file)
{
    VideoId id;
    int number;
    if (!video_frame_parse(path_name(photo_file), &id, &number))
        return NULL;
    g_autofree char *folder = g_path_get_dirname(photo_file);
    return source_in(folder);
}
