#include "experiment/cluster/slurm.h"

#include "base/files.h"
#include "base/paths.h"
#include "experiment/runs/folder.h"

#include <string.h>
#include <unistd.h>

// The user's options replace these. USR1 is WORKER_TIME_SIGNAL, two minutes before the limit.
#define SCRIPT_HEAD                                                                                \
    STUDY_SCRIPT_START                                                                             \
    "#SBATCH --requeue\n"                                                                          \
    "#SBATCH --signal=B:USR1@120\n"                                                                \
    "#SBATCH --open-mode=append\n"

bool slurm_is_here(void)
{
    g_autofree char *sbatch = g_find_program_in_path("sbatch");
    return sbatch != NULL;
}

bool slurm_check(char **options, Error *error)
{
    for (char **option = options; option && *option; option++)
        if (g_regex_match_simple("^(-a|-W$|--(array|wrap|wait)(=|$))", *option, 0, 0))
            return fail_usage(error,
                              "cit makes the job array itself, so leave out sbatch's %s; cit-study "
                              "has --jobs N and --wait",
                              *option);
    return slurm_is_here() ||
           fail_as(error, ERROR_MACHINE,
                   "Slurm is missing here: there is no sbatch on PATH. Give this command on the "
                   "cluster's login node, or leave --slurm out to train on this machine");
}

// What the program prints. The caller frees it.
static char *output_of(const char *const *words, Error *error)
{
    g_auto(GStrv) environment = g_get_environ();
    // A user's own filters for squeue would hide jobs, which would then be submitted twice.
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "SQUEUE_"))
            environment = g_environ_unsetenv(environment, *name);
    g_autofree char *out = NULL, *complaint = NULL;
    g_autoptr(GError) cause = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)words, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, &out,
                      &complaint, &status, &cause))
        error_set(error, ERROR_MACHINE, "Slurm's %s: %s", words[0], cause->message);
    else if (status != 0 || (!*out && *complaint))
        error_set(error, ERROR_FAILURE, "Slurm's %s says: %s", words[0], g_strstrip(complaint));
    else
        return g_steal_pointer(&out);
    return NULL;
}

static void append_quoted(GString *script, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);
    g_string_append_printf(script, " %s", quoted);
}

// With exec, Slurm's signals reach the worker itself.
static bool write_script(const SlurmArray *array, const char *path, Error *error)
{
    g_autofree char *home = g_canonicalize_filename(array->home, NULL);
    g_autoptr(GString) script = g_string_new(SCRIPT_HEAD "cd");
    append_quoted(script, home);
    g_string_append(script, " || exit\ncase $SLURM_ARRAY_TASK_ID in\n");
    for (guint i = 0; i < array->commands->len; i++) {
        g_string_append_printf(script, "%u) exec", i + 1);
        for (char **word = array->commands->pdata[i]; *word; word++)
            append_quoted(script, *word);
        g_string_append(script, " ;;\n");
    }
    g_string_append(script, "esac\n");
    return study_folder_check(array->folder, error) && folder_make(array->folder, error) &&
           file_write(path, script->str, script->len, error);
}

static GPtrArray *sbatch_words(const SlurmArray *array, const char *script)
{
    g_autofree char *folder = g_canonicalize_filename(array->folder, NULL);
    g_autoptr(GString) pattern = g_string_new(folder);
    g_string_replace(pattern, "%", "%%", 0);
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, g_strdup("sbatch"));
    g_ptr_array_add(words, g_strdup("--parsable"));
    g_ptr_array_add(words, g_strconcat("--job-name=", array->name, NULL));
    g_ptr_array_add(words, g_strconcat("--output=", pattern->str, "/slurm-%A_%a.out", NULL));
    g_ptr_array_add(words, array->at_once ? g_strdup_printf("--array=1-%u%%%d",
                                                            array->commands->len, array->at_once)
                                          : g_strdup_printf("--array=1-%u", array->commands->len));
    for (char **option = array->options; option && *option; option++)
        g_ptr_array_add(words, g_strdup(*option));
    g_ptr_array_add(words, g_canonicalize_filename(script, NULL));
    g_ptr_array_add(words, NULL);
    return words;
}

char **slurm_submit(const SlurmArray *array, Error *error)
{
    g_autofree char *script = path_join(array->folder, STUDY_SCRIPT_FILE);
    g_autoptr(GPtrArray) words = sbatch_words(array, script);
    g_autofree char *said = write_script(array, script, error)
                                ? output_of((const char *const *)words->pdata, error)
                                : NULL;
    if (!said)
        return NULL;
    // Some sites' sbatch prints advice around the number.
    g_auto(GStrv) parts = g_regex_split_simple("^(\\d+)(;\\S+|)$", said, G_REGEX_MULTILINE, 0);
    if (g_strv_length(parts) < 3) {
        error_set(error, ERROR_FAILURE, "Slurm's sbatch gave no job's number, but: %s",
                  g_strstrip(said));
        return NULL;
    }
    char **jobs = g_new0(char *, array->commands->len + 1);
    for (guint i = 0; i < array->commands->len; i++)
        jobs[i] = g_strdup_printf("%s_%u%s", parts[1], i + 1, parts[2]);
    return jobs;
}

// Any state but these may still run.
static SlurmState state_from(const char *state, const char *reason)
{
    static const char *const ends[] = {"BOOT_FAIL", "CANCELLED", "COMPLETED",     "DEADLINE",
                                       "FAILED",    "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED",
                                       "TIMEOUT",   NULL};
    g_autofree char *lower = g_ascii_strdown(state, -1);
    const bool has_reason = g_str_equal(state, "PENDING") && !g_str_equal(reason, "None");
    g_autofree char *words = has_reason ? g_strdup_printf("%s (%s)", lower, reason) : NULL;
    return (SlurmState){!g_strv_contains(ends, state), g_intern_string(words ? words : lower)};
}

// `suffix` is "" or ";CLUSTER".
static bool ask_cluster(const char *suffix, const char *const *jobs, int count, SlurmState *states,
                        Error *error)
{
    g_autofree char *user = g_strdup_printf("--user=%u", getuid());
    const char *words[] = {"squeue",
                           "--noheader",
                           "--all",
                           "--array",
                           "--states=all",
                           "--format=%i %T %r",
                           user,
                           *suffix ? "--clusters" : NULL,
                           *suffix ? suffix + 1 : NULL,
                           NULL};
    g_autofree char *listing = output_of(words, error);
    g_auto(GStrv) lines = g_strsplit(listing ? listing : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, " ", 3);
        g_autofree char *job =
            g_strv_length(fields) == 3 ? g_strconcat(fields[0], suffix, NULL) : NULL;
        for (int i = 0; job && i < count; i++)
            if (g_strcmp0(jobs[i], job) == 0)
                states[i] = state_from(fields[1], fields[2]);
    }
    return listing != NULL;
}

bool slurm_states(const char *const *jobs, int count, SlurmState *states, Error *error)
{
    g_autoptr(GHashTable) asked = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < count; i++)
        states[i] = (SlurmState){0};
    for (int i = 0; i < count; i++) {
        char *suffix = jobs[i] ? strchrnul(jobs[i], ';') : NULL;
        if (suffix && g_hash_table_add(asked, suffix) &&
            !ask_cluster(suffix, jobs, count, states, error))
            return false;
    }
    return true;
}

// SLURM_JOB_ID would name the whole array in the task that has the array's own number.
bool slurm_requeue_this_job(Error *error)
{
    const char *array = g_getenv("SLURM_ARRAY_JOB_ID"), *task = g_getenv("SLURM_ARRAY_TASK_ID");
    if (!array || !task)
        return true;
    g_autofree char *job = g_strconcat(array, "_", task, NULL);
    g_autofree char *said = output_of((const char *[]){"scontrol", "requeue", job, NULL}, error);
    return said != NULL;
}
