// Shows progress on stderr.
#include "cli/command.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 20 };

typedef struct {
    Progress callbacks;
    char task[64];
    double started, started_fraction, shown;
    bool bar_on_screen;
} ProgressBar;

static void erase_bar(ProgressBar *bar)
{
    if (bar->bar_on_screen)
        fputs("\r\033[K", stderr);
    bar->bar_on_screen = false;
}

static void draw_bar(ProgressBar *bar, double fraction, const char *status)
{
    char line[256];
    const int filled = (int)(fraction * BAR_WIDTH);
    g_snprintf(line, sizeof line, "%s [%-*.*s] %s", bar->task, BAR_WIDTH, filled,
               "####################", status);
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    // A line that wraps cannot be drawn over.
    fprintf(stderr, "\r%.*s\033[K", (window.ws_col ? window.ws_col : 80) - 1, line);
    bar->bar_on_screen = true;
}

static void advance(Progress *self, const char *task, double fraction, const char *detail)
{
    ProgressBar *bar = (ProgressBar *)self;
    const double now = seconds_now();
    if (fraction >= 1) {
        erase_bar(bar);
        bar->task[0] = '\0';
        return;
    }
    if (!g_str_equal(task, bar->task)) {
        g_strlcpy(bar->task, task, sizeof bar->task);
        bar->started = bar->shown = now;
        bar->started_fraction = fraction;
    }
    const bool terminal = isatty(STDERR_FILENO);
    if (now - bar->shown < (terminal ? 0.2 : 30) || fraction <= bar->started_fraction)
        return;
    bar->shown = now;

    const long left =
        (long)((now - bar->started) * (1 - fraction) / (fraction - bar->started_fraction));
    g_autofree char *status =
        g_strdup_printf("%3.0f%%, %ld:%02ld left%s%s", 100 * fraction, left / 60, left % 60,
                        detail ? ", " : "", detail ? detail : "");
    if (terminal)
        draw_bar(bar, fraction, status);
    else
        fprintf(stderr, "%s: %s\n", task, status);
}

static void note(Progress *self, const char *line)
{
    erase_bar((ProgressBar *)self);
    fprintf(stderr, "%s\n", line);
}

Progress *terminal_progress(void)
{
    static ProgressBar bar = {.callbacks = {.advance = advance, .note = note}};
    return &bar.callbacks;
}
