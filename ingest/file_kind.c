#include "ingest/file_kind.h"

#include "base/paths.h"
#include "formats/marker.h"

static bool is_one_of(const char *name, const char *const *names)
{
    for (; *names; names++)
        if (g_ascii_strcasecmp(name, *names) == 0)
            return true;
    return false;
}

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

FileKind file_kind(const char *path)
{
    const char *extension = path_extension(path);
    if (is_one_of(extension,
                  LIST("jpg", "jpeg", "png", "heic", "heif", "hif", "mpo", "jpe", "jfif")))
        return FILE_PHOTO;
    if (is_one_of(extension, LIST("xml")))
        return FILE_VOC;
    if (is_one_of(path_name(path), LIST("classes.txt", "_darknet.labels")) ||
        is_one_of(extension, LIST("names")))
        return FILE_CLASS_LIST;
    if (is_one_of(extension, LIST("txt")))
        return is_one_of(path_name(path), LIST(LABELIMG_CLASS_LIST)) ? FILE_IGNORED : FILE_YOLO;
    if (is_one_of(extension, LIST("json")))
        return FILE_COCO;
    if (is_one_of(extension, LIST("yaml", "yml")))
        return FILE_YAML;
    if (is_one_of(extension, LIST(MARKER_EXTENSION)))
        return FILE_MARKER;
    if (is_one_of(extension, LIST("bmp", "tif", "tiff", "webp", "avif")))
        return FILE_OTHER_PICTURE;
    return FILE_IGNORED;
}

bool is_skipped_folder(const char *name)
{
    return is_one_of(name, LIST("__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "lost+found",
                                "System Volume Information", "ImageSets", "SegmentationClass",
                                "SegmentationObject"));
}
