// libFuzzer's entry points. FUZZ_TARGET picks the target, so that all share one program.
#include "base/files.h"
#include "base/paths.h"
#include "dataset/synth.h"
#include "fuzz/fuzz.h"
#include "ingest/ingest.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

typedef struct {
    const char *name;
    void (*run)(GBytes *input);
    void (*start)(void);
} FuzzTarget;

#define TARGET_ROW(name, start) {#name, fuzz_##name, start},
static const FuzzTarget TARGETS[] = {EACH_TARGET(TARGET_ROW)};
static const FuzzTarget *target;

// Takes the place of GLib's, which leaks its table on purpose whenever that grows.
const char *g_intern_string(const char *string)
{
    static GStringChunk *strings;
    if (!strings)
        strings = g_string_chunk_new(1 << 16);
    return string ? g_string_chunk_insert_const(strings, string) : NULL;
}

Db *fuzz_scenes(int count)
{
    Error error;
    Db *db = db_open("cit.db", DB_CREATE, &error);
    const SynthSettings scenes = {count, 64, 64, 1};
    const IngestRequest request = {.photos = (const char *[]){"photos", NULL}};
    if (!db || !synth_write("photos", scenes, &(SynthSummary){0}, NULL, &error) ||
        !ingest(db, &request, &(IngestChanges){0}, NULL, &error))
        g_error("%s", error.message);
    return db;
}

void fuzz_write(const char *folder, const char *name, GBytes *input)
{
    Error error;
    g_autofree char *path = path_join(folder, name);
    unlink(path); // replacing a file would wait for the disk
    if (!folder_make(folder, &error) ||
        !file_write_lazily(path, g_bytes_get_data(input, NULL), g_bytes_get_size(input), &error))
        g_error("%s", error.message);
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
        g_error("set FUZZ_TARGET to one of the names in fuzz/fuzz.h");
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
