// Preloaded into a command, this strikes at an exact step, so that a failure can be repeated.
// A step makes a folder, renames or removes a file, or begins a series of writes to one.
//   FAULT_STEP   from 1; with 0 nothing strikes, and the steps are counted on stderr
//   FAULT        kill: the process dies, half-way through a write
//                 full: half of the write fits on the disk, and from then on nothing does
//                 anything else: a shell line that runs meanwhile
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// The line may be waiting for this very process, which therefore goes on after a while.
enum { PAUSE_MS = 300, NO_FILE = -1 };

static const char *fault = "";
static long steps, fatal_step;
static bool full, dying;

__attribute__((constructor)) static void start(void)
{
    const char *kind = getenv("FAULT"), *step = getenv("FAULT_STEP");
    fault = kind ? kind : "";
    fatal_step = step ? strtol(step, NULL, 10) : 0;
    unsetenv("LD_PRELOAD");
}

__attribute__((destructor)) static void end(void)
{
    if (fatal_step == 0)
        fprintf(stderr, "steps: %ld\n", steps);
}

// Whether the fault leaves this step unfinished.
static bool strikes(int file)
{
    static int last_file = NO_FILE;
    static FILE *meanwhile;
    const bool goes_on = file != NO_FILE && file == last_file;
    last_file = file;
    if (goes_on || ++steps != fatal_step)
        return false;
    fputs("struck\n", stderr);
    dying = strcmp(fault, "kill") == 0;
    full = strcmp(fault, "full") == 0;
    if (!dying && !full && (meanwhile = popen(fault, "re")))
        poll(&(struct pollfd){.fd = fileno(meanwhile)}, 1, PAUSE_MS);
    return dying || full;
}

static void die_if_due(void)
{
    if (dying)
        raise(SIGKILL);
}

static void step_without_writing(void)
{
    strikes(NO_FILE);
    die_if_due();
}

static int no_room(void)
{
    errno = ENOSPC;
    return -1;
}

static ssize_t write_with(long call, int file, const void *bytes, size_t size, off_t offset)
{
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return syscall(call, file, bytes, size, offset);
    if (full)
        return no_room();
    const ssize_t written = syscall(call, file, bytes, strikes(file) ? size / 2 : size, offset);
    die_if_due();
    return written;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
ssize_t write(int file, const void *bytes, size_t size)
{
    return write_with(SYS_write, file, bytes, size, 0);
}

ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t offset)
{
    return write_with(SYS_pwrite64, file, bytes, size, offset);
}

int mkdir(const char *path, mode_t mode)
{
    step_without_writing();
    return full && access(path, F_OK) != 0 ? no_room() : mkdirat(AT_FDCWD, path, mode);
}

int rename(const char *from, const char *to)
{
    step_without_writing();
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char *path)
{
    step_without_writing();
    return unlinkat(AT_FDCWD, path, 0);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
