// What `cit-count COUNTS --hand-counts HAND --json` does, for thousands of orchards in one process.
// Each line of stdin holds COUNTS, HAND, --trees-per-row and --trees, with 0 for an option left
// out. Each line of stdout is the harvest, or the refusal as a string.
#include "count/harvest/forms.h"

#include <stdio.h>

static json_t *harvest_of(char *const words[4], Error *error)
{
    SurveyOptions options = {words[1], .trees_per_row = g_ascii_strtod(words[2], NULL)};
    options.trees.each[0].value = g_ascii_strtod(words[3], NULL);
    options.trees.count = options.trees.each[0].value > 0;
    g_autoptr(Inputs) inputs =
        inputs_new(&(GPtrArray){(void *[]){words[0]}, 1}, &(GPtrArray){0}, error);
    if (!inputs || !inputs_place(inputs, NULL, NULL, error))
        return NULL;
    g_autoptr(Orchard) orchard = orchard_new(inputs->all, error);
    g_autoptr(Survey) survey = orchard ? survey_new(orchard, &options, error) : NULL;
    g_autoptr(Harvest) harvest = survey ? harvest_new(survey, error) : NULL;
    return harvest ? harvest_json(harvest) : NULL;
}

int main(void)
{
    char line[8192];
    while (fgets(line, sizeof line, stdin)) {
        g_auto(GStrv) words = g_strsplit(g_strchomp(line), "\t", -1);
        if (g_strv_length(words) != 4)
            return 2;
        Error error;
        json_t *harvest = harvest_of(words, &error);
        g_autofree char *answer = json_line(harvest ? harvest : json_text(error.message));
        puts(answer);
        fflush(stdout);
    }
    return 0;
}
