#include "tests/support/sandbox.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static char *source_root, *folder;
static GPtrArray *owned;

static const char *keep(char *text)
{
    g_ptr_array_add(owned, text);
    return text;
}

void sandbox_enter(void)
{
    owned = g_ptr_array_new_with_free_func(g_free);
    source_root = g_get_current_dir();
    folder = g_dir_make_tmp("cit-test-XXXXXX", NULL);
    cr_assert(folder && chdir(folder) == 0);
    cr_assert(g_getenv("CIT_BIN"), "run the tests with `make test`");
    g_setenv("PATH", keep(g_strconcat(g_getenv("CIT_BIN"), ":", g_getenv("PATH"), NULL)), TRUE);
    g_unsetenv("CIT_DB");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void sandbox_leave(void)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_free(folder);
    g_free(source_root);
    g_ptr_array_unref(owned);
}

const char *source_path(const char *relative)
{
    return keep(g_build_filename(source_root, relative, NULL));
}

static Outcome G_GNUC_PRINTF(2, 0) run(bool must_succeed, const char *format, va_list arguments)
{
    const char *line = keep(g_strdup_vprintf(format, arguments));
    const char *argv[] = {"/bin/sh", "-c", line, NULL};
    char *out = NULL, *err = NULL;
    int status = 0;
    cr_assert(g_spawn_sync(NULL, (char **)argv, NULL, 0, NULL, NULL, &out, &err, &status, NULL));
    const Outcome outcome = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                             keep(out), keep(err)};
    // A sanitizer exits with 1, which a test of a failure would take for the expected status.
    cr_assert(!strstr(err, "Sanitizer") && !strstr(err, "runtime error:"), "%s\n%s", line, err);
    cr_assert(!must_succeed || outcome.status == 0, "`%s` gave %d:\n%s", line, outcome.status, err);
    return outcome;
}

Outcome shell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const Outcome outcome = run(false, format, arguments);
    va_end(arguments);
    return outcome;
}

Outcome shell_ok(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const Outcome outcome = run(true, format, arguments);
    va_end(arguments);
    return outcome;
}

void write_text(const char *path, const char *text)
{
    cr_assert(g_mkdir_with_parents(keep(g_path_get_dirname(path)), 0777) == 0);
    cr_assert(g_file_set_contents(path, text, -1, NULL));
}
