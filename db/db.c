// Opening the database, transactions and statements.
#include "db/schema.h"
#include "db/sql.h"
#include "db/waiting.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    APPLICATION_ID = 0x63697464, // "citd"
    // Just past the bytes that SQLite locks, on the page that it leaves unused for them.
    TURN_BYTE = LOCK_BYTES_START + LOCK_BYTES,
};

struct Db {
    sqlite3 *handle;
    char *path, *folder;
    GHashTable *statements; // by their text
    int depth;              // of nested transactions
    int turn_file;          // stays open: closing it would drop SQLite's locks too
    Wait wait;
    bool failed;
    Error failure;
};

static const char *remedy(int code)
{
    switch (code & 0xff) {
    case SQLITE_FULL:
    case SQLITE_IOERR:
        return "; the unfinished change was undone. Check that the disk has room, then try again";
    case SQLITE_BUSY:
        return "; close the program that is using it, then try again. An SMB share can refuse "
               "locks that nobody holds: keep the dataset on a local disk with --db, or mount the "
               "share with the option nobrl";
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
        return "; check that the file and its folder exist and may be written";
    case SQLITE_NOTADB:
        return "; name a cit dataset with --db";
    case SQLITE_CORRUPT:
        return "; restore it from a backup, or move it away and ingest again";
    default:
        return "";
    }
}

static ErrorKind kind_of(int code)
{
    switch (code & 0xff) {
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
        return ERROR_STORAGE;
    case SQLITE_BUSY:
        return ERROR_BUSY;
    case SQLITE_NOTADB:
    case SQLITE_CORRUPT:
        return ERROR_DAMAGED;
    case SQLITE_NOMEM:
        return ERROR_MEMORY;
    default:
        return ERROR_FAILURE;
    }
}

static void check(Db *db, int code)
{
    if (db->failed || code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return;
    db->failed = true;
    error_set(&db->failure, kind_of(code), "%s: %s%s", db->path, sqlite3_errmsg(db->handle),
              remedy(code));
}

static void run_script(Db *db, const char *sql)
{
    if (!db->failed)
        check(db, sqlite3_exec(db->handle, sql, NULL, NULL, NULL));
}

bool db_ok(Db *db, Error *error)
{
    if (!db->failed)
        return true;
    *error = db->failure;
    db->failed = db->depth > 0;
    return false;
}

static int bind(Row *row, int index, SqlValue value)
{
    switch (value.type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(row, index, value.integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(row, index, value.real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(row, index, value.bytes, -1, SQLITE_STATIC);
    case SQLITE_BLOB:
        return sqlite3_bind_blob64(row, index, value.bytes ? value.bytes : "",
                                   (sqlite3_uint64)value.integer, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(row, index);
    }
}

Row *db_query_values(Db *db, const char *sql, const SqlValue *values, int count)
{
    if (db->failed)
        return NULL;
    Row *row = g_hash_table_lookup(db->statements, sql);
    if (!row) {
        check(db, sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &row, NULL));
        if (!row)
            return NULL;
        g_hash_table_insert(db->statements, g_strdup(sql), row);
    }
    g_assert(count == sqlite3_bind_parameter_count(row));
    sqlite3_reset(row);
    for (int i = 0; i < count; i++)
        check(db, bind(row, i + 1, values[i]));
    return row;
}

bool db_next(Db *db, Row *row)
{
    if (!db->failed) {
        const int code = sqlite3_step(row);
        if (code == SQLITE_ROW)
            return true;
        check(db, code);
    }
    db_finish(row);
    return false;
}

void db_finish(Row *row)
{
    sqlite3_reset(row);
}

int64_t db_first_int(Db *db, Row *row)
{
    if (!db_next(db, row))
        return 0;
    const int64_t first = row_int(row, 0);
    while (db_next(db, row))
        continue;
    return first;
}

int64_t db_inserted_id(Db *db, Row *row)
{
    db_first_int(db, row);
    return sqlite3_last_insert_rowid(db->handle);
}

int row_choice(Row *row, int column, const char *const *names)
{
    const char *text = row_text(row, column);
    for (int i = 0; text && names[i]; i++)
        if (g_str_equal(text, names[i]))
            return i;
    return -1;
}

bool db_begin(Db *db, Error *error)
{
    if (db->depth == 0)
        run_script(db, "BEGIN IMMEDIATE");
    if (!db_ok(db, error))
        return false;
    db->depth++;
    return true;
}

void db_begin_reading(Db *db)
{
    if (db->depth++ == 0)
        run_script(db, "BEGIN");
}

bool db_commit(Db *db, Error *error)
{
    if (db->depth == 1)
        run_script(db, "COMMIT");
    db->depth = MAX(db->depth - 1, 0);
    if (db_ok(db, error))
        return true;
    if (db->depth == 0)
        db_rollback(db);
    return false;
}

void db_rollback(Db *db)
{
    // This fails, harmlessly, where SQLite has already rolled back by itself.
    sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
    db->depth = 0;
    db->failed = false;
}

static int lock_turn(const Db *db, int command, short type)
{
    struct flock range = {.l_type = type, .l_start = TURN_BYTE, .l_len = 1};
    return fcntl(db->turn_file, command, &range);
}

static void open_turn_file(Db *db)
{
    if (db->turn_file < 0)
        db->turn_file = open(db->path, O_RDWR | O_CLOEXEC);
}

static int on_busy(void *data, int tries)
{
    Db *db = data;
    open_turn_file(db);
    struct flock turn = {.l_type = F_WRLCK, .l_start = TURN_BYTE, .l_len = 1};
    const bool taken = fcntl(db->turn_file, F_OFD_GETLK, &turn) == 0 && turn.l_type != F_UNLCK;
    return wait_for_lock(&db->wait, tries, db->path, db->turn_file, taken);
}

bool db_take_turn(Db *db, Progress *progress, Error *error)
{
    open_turn_file(db);
    if (db->turn_file >= 0 && lock_turn(db, F_OFD_SETLK, F_WRLCK) == 0)
        return true;
    if (db->turn_file >= 0 && (errno == EAGAIN || errno == EACCES)) {
        progress_note(progress, "Waiting for another cit to finish with %s", db->path);
        if (lock_turn(db, F_OFD_SETLKW, F_WRLCK) == 0)
            return true;
    }
    return fail_as(error, ERROR_STORAGE, "%s: cannot lock it for writing: %s", db->path,
                   g_strerror(errno));
}

void db_end_turn(Db *db)
{
    if (db->turn_file >= 0)
        lock_turn(db, F_OFD_SETLK, F_UNLCK);
}

static bool is_blank(Db *db)
{
    return db_run(db, "SELECT count(*) FROM sqlite_master") == 0 &&
           db_run(db, "PRAGMA application_id") == 0;
}

static void stamp(Db *db, int version)
{
    g_autofree char *sql = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                           APPLICATION_ID, version);
    run_script(db, sql);
}

static bool create_schema(Db *db, const Schema *schema, Error *error)
{
    if (!db_begin(db, error))
        return false;
    if (is_blank(db)) { // another process may have come first
        g_autofree char *sql = schema->sql();
        run_script(db, sql);
        stamp(db, schema_version(schema));
    }
    return db_commit(db, error);
}

static bool read_version(Db *db, const Schema *schema, int *version, Error *error)
{
    const int64_t application = db_run(db, "PRAGMA application_id");
    *version = (int)db_run(db, "PRAGMA user_version");
    if (!db_ok(db, error))
        return false;
    if (application != APPLICATION_ID || *version < 1)
        return fail(error,
                    "%s: this database is another program's; name a different file with --db",
                    db->path);
    if (*version > schema_version(schema))
        return fail(error, "%s: this dataset was made by a newer cit; upgrade cit", db->path);
    return true;
}

// A failure leaves the transaction open, and closing the database undoes it.
static bool migrate(Db *db, const Schema *schema, Error *error)
{
    int version; // read again, since another process may have come first
    if (!db_begin(db, error) || !read_version(db, schema, &version, error))
        return false;
    for (; version < schema_version(schema); version++)
        run_script(db, schema->migrations[version - 1]);
    stamp(db, version);
    if (db_run(db, "SELECT count(*) FROM pragma_foreign_key_check"))
        return fail(error, "%s: some rows refer to others that are gone%s", db->path,
                    remedy(SQLITE_CORRUPT));
    return db_commit(db, error);
}

static bool fail_without_dataset(const char *path, Error *error)
{
    enum { LEVELS_ABOVE = 3 };
    g_autoptr(GString) above = g_string_new(path);
    for (int level = 0; level < LEVELS_ABOVE && !strchr(path, '/'); level++)
        if (g_file_test(g_string_prepend(above, "../")->str, G_FILE_TEST_IS_REGULAR))
            return fail_as(
                error, ERROR_NOT_FOUND,
                "%s: no dataset here, but there is %s; go to its folder, or name it with --db",
                path, above->str);
    return fail_as(error, ERROR_NOT_FOUND,
                   "%s: no dataset here; make one with `cit-ingest PHOTOS`, go to the folder that "
                   "has one, or name it with --db",
                   path);
}

static bool connect(Db *db, DbMode mode, const Schema *schema, Error *error)
{
    if (mode == DB_EXISTING && !g_file_test(db->path, G_FILE_TEST_EXISTS))
        return fail_without_dataset(db->path, error);
    // With a folder before it, no name is special to SQLite, as ":memory:" and "file:" are.
    g_autofree char *name =
        g_build_filename(g_path_is_absolute(db->path) ? "" : ".", db->path, NULL);
    if (g_file_test(name, G_FILE_TEST_IS_DIR))
        return fail_usage(error,
                          "%s: a dataset is a file, not a folder; name one such as %s/cit.db",
                          db->path, db->path);
    const int flags =
        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (mode == DB_CREATE ? SQLITE_OPEN_CREATE : 0);
    check(db, sqlite3_open_v2(name, &db->handle, flags, NULL));
    if (!db_ok(db, error))
        return false;
    sqlite3_busy_handler(db->handle, on_busy, db);
    // The rollback journal, not WAL: the dataset stays one file, which may sit on a network drive.
    // Foreign keys wait until after any migration, which may rebuild a table that others refer to.
    run_script(db, "PRAGMA foreign_keys = OFF; PRAGMA trusted_schema = OFF;"
                   "PRAGMA cache_size = -16384");

    const bool blank = is_blank(db);
    if (!db_ok(db, error))
        return false;
    if (blank && mode == DB_EXISTING)
        return fail_without_dataset(db->path, error);
    int version;
    if ((blank && !create_schema(db, schema, error)) || !read_version(db, schema, &version, error))
        return false;
    if (version < schema_version(schema) && !migrate(db, schema, error)) {
        error_prefix(error,
                     "cannot bring an older cit's dataset up to date, and left it as it was");
        return false;
    }
    run_script(db, "PRAGMA foreign_keys = ON");
    return db_ok(db, error);
}

static void finalize(void *row)
{
    sqlite3_finalize(row);
}

Db *db_open_with(const Schema *schema, const char *path, DbMode mode, Error *error)
{
    static gsize configured;
    if (g_once_init_enter(&configured)) {
        sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); // its counts take a lock at each allocation
        g_once_init_leave(&configured, 1);
    }
    g_autoptr(Db) db = g_new0(Db, 1);
    db->path = g_strdup(path);
    db->folder = g_path_get_dirname(path);
    db->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize);
    db->turn_file = -1;
    return connect(db, mode, schema, error) ? g_steal_pointer(&db) : NULL;
}

Db *db_open(const char *path, DbMode mode, Error *error)
{
    return db_open_with(&CURRENT_SCHEMA, path, mode, error);
}

void db_close(Db *db)
{
    if (!db)
        return;
    g_hash_table_unref(db->statements);
    sqlite3_close(db->handle);
    if (db->turn_file >= 0)
        close(db->turn_file);
    g_free(db->path);
    g_free(db->folder);
    g_free(db);
}

const char *db_folder(const Db *db)
{
    return db->folder;
}

void db_set_number(Db *db, const char *name, double value)
{
    db_run(db, "INSERT OR REPLACE INTO settings VALUES (?, ?)", sql_text(name), sql_real(value));
}
