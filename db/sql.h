// How the files of db/ run SQL. Nothing outside db/ includes this.
//
// Failure is sticky: after the first, statements do nothing and queries give no rows, until db_ok
// or db_commit reports it. So a function runs its statements and checks once, at the end:
//
//     for (Row *row = db_query(db, "SELECT ... WHERE id = ?", sql_int(id)); db_next(db, row);)
//         use(row_text(row, 0));
//     return db_ok(db, error);
#pragma once

#include "db/db.h"

#include <math.h>
#include <sqlite3.h>

typedef sqlite3_stmt Row;

// A parameter. Text and blobs are borrowed until the statement has run to its end.
typedef struct {
    int type;
    int64_t integer; // or a blob's size
    double real;
    const void *bytes;
} SqlValue;

#define sql_null() ((SqlValue){.type = SQLITE_NULL})
#define sql_int(value) ((SqlValue){.type = SQLITE_INTEGER, .integer = (int64_t)(value)})
#define sql_real(value) ((SqlValue){.type = SQLITE_FLOAT, .real = (value)}) // NaN is NULL
#define sql_text(value) ((SqlValue){.type = SQLITE_TEXT, .bytes = (value)}) // NULL is NULL
#define sql_blob(value, size) ((SqlValue){SQLITE_BLOB, (int64_t)(size), 0, (value)})

// 0 is NULL.
static inline SqlValue sql_id(int64_t id)
{
    return id ? sql_int(id) : sql_null();
}

// Statements are prepared once and kept, so one text must not run inside its own loop.
Row *db_query_values(Db *db, const char *sql, const SqlValue *values, int count);
#define db_query(db, sql, ...)                                                                     \
    db_query_values(db, sql, (const SqlValue[]){{0}, __VA_ARGS__} + 1,                             \
                    (int)(sizeof((const SqlValue[]){{0}, __VA_ARGS__}) / sizeof(SqlValue)) - 1)

// Steps to the next row. A loop that leaves early calls db_finish, or it would keep its lock.
bool db_next(Db *db, Row *row);
void db_finish(Row *row);

// Runs a statement to its end. Gives the first row's first column as an integer, else 0.
int64_t db_first_int(Db *db, Row *row);
#define db_run(db, ...) db_first_int(db, db_query(db, __VA_ARGS__))

// Runs an INSERT and gives the new row's id.
int64_t db_inserted_id(Db *db, Row *row);
#define db_insert(db, ...) db_inserted_id(db, db_query(db, __VA_ARGS__))

// Reports and forgets a failure. Inside a write transaction it is kept, so that it cannot commit.
bool db_ok(Db *db, Error *error);

// Makes several queries see one state of the database. Ends with db_commit.
void db_begin_reading(Db *db);

static inline bool row_is_null(Row *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL;
}

static inline int64_t row_int(Row *row, int column)
{
    return sqlite3_column_int64(row, column);
}

// NaN for NULL.
static inline double row_real(Row *row, int column)
{
    return row_is_null(row, column) ? NAN : sqlite3_column_double(row, column);
}

// NULL for NULL. It lasts until the next step.
static inline const char *row_text(Row *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

// The index of the column's text in the NULL-terminated `names`, or -1.
int row_choice(Row *row, int column, const char *const *names);
