#include "db/schema.h"

static const unsigned char SQL[] = {
#include "schema.inc"
    0};

// A change to db/schema_*.sql adds a script here, and so a version. Those that a file needs run in
// one transaction, with foreign keys checked only at its end. A released script never changes.
static const char *const MIGRATIONS[] = {NULL};

const Schema CURRENT_SCHEMA = {(const char *)SQL, MIGRATIONS};
