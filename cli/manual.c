#include "cli/manual.h"

#include "base/version.h"

#include <stdio.h>
#include <string.h>

// Text as roff shows it literally, so that an example can be pasted into a shell.
static void put_text(const char *text)
{
    static const char *const escapes[] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['`'] = "\\(ga", ['^'] = "\\(ha", ['~'] = "\\(ti"};
    if (*text == '.')
        fputs("\\&", stdout);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at < G_N_ELEMENTS(escapes) && escapes[*at])
            fputs(escapes[*at], stdout);
        else
            putchar(*at);
}

static void put_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    put_text(text);
    fputs(after, stdout);
}

static void put_head(const char *name, const char *summary, const char *arguments)
{
    g_autofree char *title = g_ascii_strup(name, -1);
    put_between(".TH ", title, " 1 " CIT_RELEASE_DATE " \"cit " CIT_VERSION "\"\n.nh\n.ad l\n");
    put_between(".SH NAME\n", name, " \\- ");
    put_between("", summary, "\n");
    put_between(".SH SYNOPSIS\n.B ", name, "\n");
    put_between("", arguments, "\n");
}

// argp's doc is the description, a vertical tab, and the examples.
static void put_description(const char *doc)
{
    g_autofree char *description = g_strndup(doc, strcspn(doc, "\v"));
    put_between(".SH DESCRIPTION\n", description, "\n");
}

static void put_examples(const char *doc)
{
    g_auto(GStrv) lines = g_strsplit(doc + strcspn(doc, "\v"), "\n", 0);
    puts(".SH EXAMPLES\n.nf");
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, "  "))
            put_between("", *line + 2, "\n");
    puts(".fi");
}

typedef struct {
    const struct argp_option *option; // NULL for a heading
    const char *heading;
    int group;
} Entry;

// As in argp, a heading starts the next group, and an option without one stays in the last.
static void collect(const struct argp *parser, int group, GArray *entries)
{
    const int inherited = group;
    for (const struct argp_option *option = parser->options;
         option && (option->name || option->doc); option++) {
        group = option->group ? option->group : group + !option->name;
        const Entry entry = {option->name ? option : NULL, option->doc, group};
        if (!(option->flags & (OPTION_HIDDEN | OPTION_ALIAS)))
            g_array_append_val(entries, entry);
    }
    for (const struct argp_child *child = parser->children; child && child->argp; child++) {
        // A child with a heading stays apart from any other group of the same number.
        const int own = child->header ? G_MAXINT / 2 + (int)entries->len : inherited;
        if (child->header)
            g_array_append_val(entries, ((Entry){.heading = child->header, .group = own}));
        collect(child->argp, own, entries);
    }
}

static int by_group(const void *a, const void *b)
{
    return ((const Entry *)a)->group - ((const Entry *)b)->group;
}

static void put_option(const struct argp_option *option)
{
    puts(".TP");
    if (option->key < 128 && g_ascii_isgraph(option->key))
        printf("\\fB\\-%c\\fR, ", option->key);
    const struct argp_option *alias = option;
    do {
        put_between(alias == option ? "\\fB\\-\\-" : ", \\fB\\-\\-", alias->name, "\\fR");
        if (option->arg)
            put_between("=\\fI", option->arg, "\\fR");
    } while ((++alias)->flags & OPTION_ALIAS);
    put_between("\n", option->doc, "\n");
}

static void put_options(const struct argp *parser)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    collect(parser, 0, entries);
    g_array_sort(entries, by_group);
    puts(".SH OPTIONS");
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        if (entry->option)
            put_option(entry->option);
        else
            put_between(".SS ", entry->heading, "\n");
    }
}

void manual_print_command(const Command *command, const struct argp *parser)
{
    const struct argp *own = parser->children[0].argp;
    g_autofree char *name = g_strconcat("cit-", command->name, NULL);
    g_autofree char *arguments = g_strconcat("[OPTION...] ", own->args_doc, NULL);
    put_head(name, command->summary, g_strchomp(arguments));
    put_description(own->doc);
    put_options(parser);
    put_examples(own->doc);
    puts(".SH SEE ALSO\n.BR cit (1)");
}

void manual_print_overview(const char *doc, const Command *const *commands)
{
    put_head("cit", "Curate orchard photos and train a fruit detector", "COMMAND [OPTION...]");
    put_description(doc);
    puts(".SH COMMANDS");
    for (; *commands; commands++) {
        put_between(".TP\n.BR cit\\-", (*commands)->name, " (1)\n");
        put_between("", (*commands)->summary, "\n");
    }
    puts(".PP\n\\fBcit ingest\\fR and \\fBcit\\-ingest\\fR are the same.\n"
         "Every command takes \\fB\\-\\-help\\fR and \\fB\\-\\-version\\fR.\n"
         ".SH EXIT STATUS\n"
         "0 when the job is done, 1 on failure, and 2 on wrong usage.\n"
         ".SH ENVIRONMENT\n"
         ".TP\n.B CIT_DB\nThe dataset, in place of cit.db in the current folder\n"
         ".TP\n.B OMP_NUM_THREADS\nThe number of threads; all cores by default");
    put_examples(doc);
    puts(".SH SEE ALSO\nThe full manual starts at share/doc/cit/README.md, under cit's prefix.");
}
