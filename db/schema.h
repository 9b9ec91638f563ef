// The tables of a dataset, and how those of each earlier version become them.
#pragma once

#include "db/db.h"

typedef struct {
    char *(*sql)(void); // makes the newest version in an empty database; the caller frees it
    const char *const *migrations; // the first takes version 1 to 2, and so on; NULL-terminated
} Schema;

extern const Schema CURRENT_SCHEMA;

static inline int schema_version(const Schema *schema)
{
    return 1 + (int)g_strv_length((char **)schema->migrations);
}

// db_open, for any schema.
Db *db_open_with(const Schema *schema, const char *path, DbMode mode, Error *error);
