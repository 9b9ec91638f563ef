// The dataset's SQLite file. One thread uses a Db at a time.
#pragma once

#include "base/error.h"
#include "base/progress.h"

#include <stdint.h>

typedef struct Db Db;

typedef enum { DB_EXISTING, DB_CREATE } DbMode;

// Refuses a file that is not a cit dataset, or is one from a newer cit. Migrates an older one.
Db *db_open(const char *path, DbMode mode, Error *error);
void db_close(Db *db); // rolls back an open transaction
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_close)

// A locked database is waited for: ten minutes if another cit holds it, else `seconds`. After a
// tenth of those, `progress` is told. This holds for every Db, so call it before any is open.
enum { DB_PATIENCE_SECONDS = 20 };
void db_set_waiting(Progress *progress, double seconds);

// A write transaction, which waits for any other writer. Pairs may nest; the outermost counts.
// After a failed statement db_commit rolls everything back and reports that failure.
bool db_begin(Db *db, Error *error);
bool db_commit(Db *db, Error *error);
void db_rollback(Db *db); // ends every level

// Keeps other cit processes from starting a job of several transactions, until db_end_turn or
// db_close. Waits, and says so, if one has. Readers and single transactions are not held up.
bool db_take_turn(Db *db, Progress *progress, Error *error);
void db_end_turn(Db *db);

// The folder that holds the database, as the user named it: "." for a plain cit.db.
const char *db_folder(const Db *db);

// Between paths that open from the current folder and paths as stored, relative to the database.
// The caller frees the result.
char *db_stored_path(const Db *db, const char *file);
char *db_file_path(const Db *db, const char *stored);

// Stores a setting, inside the caller's transaction.
void db_set_number(Db *db, const char *name, double value);
