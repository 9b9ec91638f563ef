// What a statement does while the database is locked. For db/db.c.
#pragma once

#include <stdbool.h>

typedef struct {
    double since;
    bool noted;
} Wait;

// Sleeps a little and gives true, until it is time to give up. `tries` counts from 0 for each lock.
// `file` is the database, open; `cit_has_turn` says that another cit is at a long job in it.
bool wait_for_lock(Wait *wait, int tries, const char *path, int file, bool cit_has_turn);

// SQLite locks the bytes from here on.
enum { LOCK_BYTES_START = 0x40000000, LOCK_BYTES = 512 };
