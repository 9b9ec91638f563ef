#include "image/video_ffmpeg.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_AFTER_SIGNAL = 255 };

bool ffmpeg_pipe(int ends[2], Error *error)
{
    return pipe2(ends, O_CLOEXEC) == 0 ||
           fail_as(error, ERROR_MACHINE, "cannot start FFmpeg: %s", g_strerror(errno));
}

char *ffmpeg_file(const char *path)
{
    return g_strconcat("file:", path, NULL);
}

static void end_with_parent(void *parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != *(const pid_t *)parent)
        _exit(EXIT_FAILURE);
}

static bool spawn(Ffmpeg *ffmpeg, const char *const *argv, const int files[3], Error *error)
{
    int messages[2];
    if (!ffmpeg_pipe(messages, error))
        return false;
    // Once the pipe is full the child drops its messages, and so never waits for a reader.
    fcntl(messages[0], F_SETFL, O_NONBLOCK);
    fcntl(messages[1], F_SETFL, O_NONBLOCK);
    pid_t parent = getpid();
    const GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                              (files[1] < 0 ? G_SPAWN_STDOUT_TO_DEV_NULL : 0);
    g_autoptr(GError) cause = NULL;
    const bool started = g_spawn_async_with_pipes_and_fds(
        NULL, argv, NULL, flags, end_with_parent, &parent, files[0], files[1], messages[1],
        &files[2], (const int[]){3}, files[2] >= 0, &ffmpeg->pid, NULL, NULL, NULL, &cause);
    close(messages[1]);
    if (started) {
        ffmpeg->messages = messages[0];
        return true;
    }
    close(messages[0]);
    ffmpeg->pid = 0;
    if (cause->code == G_SPAWN_ERROR_NOENT)
        return fail_as(error, ERROR_MACHINE,
                       "videos need FFmpeg, and the program %s was not found; install it, as with "
                       "'sudo apt install ffmpeg'",
                       argv[0]);
    return fail_as(error, ERROR_MACHINE, "cannot start FFmpeg: %s", cause->message);
}

bool ffmpeg_start(Ffmpeg *ffmpeg, const char *const *argv, const int files[3], Error *error)
{
    *ffmpeg = (Ffmpeg){0};
    const bool started = spawn(ffmpeg, argv, files, error);
    for (int i = 0; i < 3; i++)
        if (files[i] >= 0)
            close(files[i]);
    return started;
}

bool ffmpeg_wait(Ffmpeg *ffmpeg)
{
    if (!ffmpeg->pid)
        return false;
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(ffmpeg->pid, &status, 0));
    ffmpeg->pid = 0;
    const ssize_t size = read(ffmpeg->messages, ffmpeg->said, sizeof ffmpeg->said - 1);
    ffmpeg->said[MAX(size, 0)] = '\0';
    close(ffmpeg->messages);
    ffmpeg->stopped = WIFSIGNALED(status) || WEXITSTATUS(status) == STATUS_AFTER_SIGNAL;
    return status == 0;
}

char *ffmpeg_first_error(const Ffmpeg *ffmpeg)
{
    const char *start = ffmpeg->said;
    for (const char *end; *start == '[' && (end = strstr(start, "] "));)
        start = end + 2;
    g_autofree char *line = g_strndup(start, strcspn(start, "\n"));
    // One about the file starts with its name.
    const char *cause = g_str_has_prefix(line, "file:") ? g_strrstr(line, ": ") : NULL;
    return g_strescape(cause ? cause + 2 : *line ? line : "no reason given", "\"");
}

void ffmpeg_clear(Ffmpeg *ffmpeg)
{
    if (ffmpeg->pid)
        kill(ffmpeg->pid, SIGKILL);
    ffmpeg_wait(ffmpeg);
}
