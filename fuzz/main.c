// libFuzzer's entry points. FUZZ_TARGET picks the target, so that all share one program.
#include "fuzz/fuzz.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const FuzzTarget TARGETS[] = {
    {"voc", fuzz_voc, NULL},
    {"editor", fuzz_editor, NULL},
    {"yolo", fuzz_yolo, NULL},
    {"names", fuzz_names, NULL},
    {"coco", fuzz_coco, NULL},
    {"results", fuzz_results, NULL},
    {"csv", fuzz_csv, NULL},
    {"exif", fuzz_exif, NULL},
    {"safetensors", fuzz_safetensors, NULL},
    {"weights", fuzz_weights, fuzz_weights_start},
    {"review", fuzz_review, fuzz_review_start},
};
static const FuzzTarget *target;

// Takes the place of GLib's, which leaks its table on purpose whenever that grows.
const char *g_intern_string(const char *string)
{
    static GStringChunk *strings;
    if (!strings)
        strings = g_string_chunk_new(1 << 16);
    return string ? g_string_chunk_insert_const(strings, string) : NULL;
}

const char *fuzz_file(GBytes *input)
{
    static int file = -1;
    static char path[32];
    if (file < 0) {
        file = memfd_create("input", MFD_CLOEXEC);
        g_snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    const ssize_t size = (ssize_t)g_bytes_get_size(input);
    if (ftruncate(file, size) != 0 || pwrite(file, g_bytes_get_data(input, NULL), size, 0) != size)
        g_error("cannot keep the input in a file");
    return path;
}

char *fuzz_text(GBytes *input)
{
    const size_t size = g_bytes_get_size(input);
    return g_strndup(size ? g_bytes_get_data(input, NULL) : "", size);
}

bool fuzz_succeeded(bool status, const Error *error)
{
    g_assert(status || error->message[0]);
    return status;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    for (size_t i = 0; i < G_N_ELEMENTS(TARGETS); i++)
        if (g_strcmp0(g_getenv("FUZZ_TARGET"), TARGETS[i].name) == 0)
            target = &TARGETS[i];
    if (!target)
        g_error("set FUZZ_TARGET to one of the names in fuzz/main.c");
    else if (target->start)
        target->start();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autoptr(GBytes) input = g_bytes_new(bytes, size);
    target->run(input);
    return 0;
}
