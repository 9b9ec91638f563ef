#include "tests/support/signals.h"

#include <criterion/criterion.h>
#include <sys/wait.h>

GPid start_until(const char *command, const char *line, FILE **messages)
{
    g_autofree char *script = g_strconcat("exec ", command, NULL);
    const char *argv[] = {"/bin/sh", "-c", script, NULL};
    GPid child = 0;
    int pipe = -1;
    cr_assert(g_spawn_async_with_pipes(NULL, (char **)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL,
                                       NULL, &child, NULL, NULL, &pipe, NULL));
    *messages = fdopen(pipe, "r");
    char text[512] = "";
    while (!strstr(text, line))
        cr_assert(fgets(text, sizeof text, *messages), "`%s` never said \"%s\"", command, line);
    kill(child, SIGSTOP);
    return child;
}

int end_with(GPid child, int signal_number, FILE *messages, char rest[static 4096])
{
    int status = 0;
    kill(child, signal_number);
    kill(child, SIGCONT);
    rest[fread(rest, 1, 4095, messages)] = '\0';
    fclose(messages);
    cr_assert_eq(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
