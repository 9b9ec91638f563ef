#include "experiment/runs/settings_file.h"

#include "base/files.h"
#include "formats/json_values.h"

#include <yaml.h>

enum { MAX_FILE_BYTES = 1 << 20 };

typedef struct {
    RunSettings *settings;
    bool in_mapping;
    SettingId awaited; // whose value comes next; SETTING_COUNT before a name
} Reader;

static bool take_scalar(Reader *reader, const char *text, Error *error)
{
    const SettingId id = reader->awaited;
    reader->awaited = SETTING_COUNT;
    if (id < SETTING_COUNT)
        return setting_set(reader->settings, id, text, error);
    return setting_named(text, &reader->awaited, error) &&
           (!reader->settings->values[reader->awaited] ||
            fail(error, "%s is set twice; keep one", SETTINGS[reader->awaited].name));
}

static bool take_event(Reader *reader, const yaml_event_t *event, Error *error)
{
    const yaml_event_type_t type = event->type;
    if (type == YAML_SCALAR_EVENT && reader->in_mapping)
        return take_scalar(reader, (const char *)event->data.scalar.value, error);
    if (type == YAML_SCALAR_EVENT || type == YAML_ALIAS_EVENT ||
        type == YAML_SEQUENCE_START_EVENT ||
        (type == YAML_MAPPING_START_EVENT && reader->in_mapping))
        return fail(error, "write a setting, a colon, a space and one value, as in `lr: 0.001`");
    reader->in_mapping = type == YAML_MAPPING_START_EVENT;
    return true;
}

// `line` receives the place of a fault, from 0.
static bool take_events(yaml_parser_t *parser, Reader *reader, size_t *line, Error *error)
{
    for (yaml_event_t event; yaml_parser_parse(parser, &event);) {
        *line = event.start_mark.line;
        const bool ended = event.type == YAML_STREAM_END_EVENT;
        const bool ok = take_event(reader, &event, error);
        yaml_event_delete(&event);
        if (ended || !ok)
            return ok;
    }
    if (parser->error == YAML_READER_ERROR)
        return fail(error, "not text in UTF-8; save it as that");
    const bool in_token = parser->error == YAML_SCANNER_ERROR && parser->context;
    *line = (in_token ? parser->context_mark : parser->problem_mark).line;
    return fail(error, "%s; write each setting as in `lr: 0.001`", parser->problem);
}

bool settings_read(const char *path, RunSettings *settings, Error *error)
{
    g_autoptr(GBytes) file = file_read(path, MAX_FILE_BYTES, error);
    if (!file)
        return false;
    *settings = (RunSettings){0};
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    size_t line = 0;
    const bool ok =
        take_events(&parser, &(Reader){settings, .awaited = SETTING_COUNT}, &line, error);
    yaml_parser_delete(&parser);
    if (!ok) {
        const Error cause = *error;
        return fail_usage(error, "%s: line %zu: %s", path, line + 1, cause.message);
    }
    for (SettingId id = 0; id < SETTING_COUNT; id++)
        if (settings->values[id])
            return true;
    return fail_usage(error, "%s: holds no setting; write lines such as `lr: 0.001`", path);
}

char *settings_file_text(const RunSettings *settings)
{
    GString *text = g_string_new(NULL);
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        if (!settings->values[id])
            continue;
        g_string_append_printf(text, "%s: ", SETTINGS[id].name);
        if (id == SETTING_WEIGHTS && settings_weights_file(settings))
            json_append_text(text, settings->values[id]); // YAML reads JSON's strings
        else
            g_string_append(text, settings->values[id]);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}
