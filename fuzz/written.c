// The hidden list of what cit wrote in an output folder.
#include "base/output_folder.h"
#include "fuzz/fuzz.h"

// Whatever the list says, a file outside the folder stays, and so does one with other bytes. The
// seed has the hash of "cit", and none has that of "person".
void fuzz_written(GBytes *input)
{
    g_autoptr(GBytes) ours = g_bytes_new_static("cit", 3), theirs = g_bytes_new_static("person", 6);
    fuzz_write(".", "outside", ours);
    fuzz_write("out/in", "ours", ours);
    fuzz_write("out", "theirs", theirs);
    fuzz_write("out", ".list", input);
    Error error = {0};
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, (char *)"in/ours");
    g_autoptr(OutputFolder) folder = output_folder_open("out", ".list", names, &error);
    if (fuzz_succeeded(folder, &error))
        g_assert(!g_file_test("out/in/ours", G_FILE_TEST_EXISTS));
    g_assert(g_file_test("outside", G_FILE_TEST_EXISTS));
    g_assert(g_file_test("out/theirs", G_FILE_TEST_EXISTS));
}
