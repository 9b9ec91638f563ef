#include "ingest/file_kind.h"

#include "base/paths.h"
#include "formats/marker_list.h"
#include "image/video.h"

static bool is_one_of(const char *name, const char *const *names)
{
    for (; *names; names++)
        if (g_ascii_strcasecmp(name, *names) == 0)
            return true;
    return false;
}

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

const char *file_unread_cause(const char *path)
{
    const char *extension = path_extension(path);
    if (is_one_of(extension, LIST("dng", "cr2", "cr3", "crw", "nef", "nrw", "arw", "sr2", "srf",
                                  "raf", "orf", "rw2", "raw", "rwl", "pef", "srw", "x3f", "3fr",
                                  "fff", "iiq", "mos", "mrw", "erf", "kdc", "dcr", "gpr")))
        return "a camera's RAW file, which cit does not read; export it as JPEG";
    if (path_is_video(path))
        return "a video, not a photo; `cit-ingest` saves its frames as photos";
    if (is_one_of(extension, LIST("insv", "h264", "h265", "hevc", "mxf")))
        return "cit reads videos in " VIDEO_FORMATS "; convert it to one of those";
    if (is_one_of(extension, LIST("avif", "gif", "jxl", "jp2", "j2k", "jpf", "jpx", "jxr", "psd",
                                  "xcf", "tga", "pcx", "ppm", "pgm", "pbm", "pnm", "pam", "pfm",
                                  "exr", "hdr", "qoi", "insp")))
        return "cit reads " PHOTO_FORMATS "; convert it to one of those";
    return NULL;
}

FileKind file_kind(const char *path)
{
    const char *extension = path_extension(path);
    if (is_one_of(extension, LIST("jpg", "jpeg", "png", "heic", "heif", "hif", "mpo", "jpe", "jfif",
                                  "jif", "tif", "tiff", "webp", "bmp")))
        return FILE_PHOTO;
    if (is_one_of(extension, LIST("xml")))
        return FILE_XML;
    if (is_one_of(path_name(path), LIST("classes.txt", "_darknet.labels")) ||
        is_one_of(extension, LIST("names")))
        return FILE_CLASS_LIST;
    if (is_one_of(extension, LIST("txt")))
        return is_one_of(path_name(path), LIST(LABELIMG_CLASS_LIST)) ? FILE_IGNORED : FILE_YOLO;
    if (is_one_of(extension, LIST("json")))
        return FILE_JSON;
    if (is_one_of(extension, LIST("csv", "tsv")))
        return FILE_CSV;
    if (is_one_of(extension, LIST("yaml", "yml")))
        return FILE_YAML;
    if (is_one_of(extension, LIST(MARKER_EXTENSION)))
        return FILE_MARKER;
    return file_unread_cause(path) ? FILE_OTHER_PICTURE : FILE_IGNORED;
}

bool is_skipped_folder(const char *name)
{
    return is_one_of(name, LIST("__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "lost+found",
                                "System Volume Information", "ImageSets", "SegmentationClass",
                                "SegmentationObject"));
}
