// How a job runs on a cit_dataset.
#pragma once

#include "api/call.h"
#include "dataset/open.h"

#include <locale.h>

// As in the commands, each job opens the database for itself.
typedef struct {
    Progress progress; // comes first, so that its callbacks find the rest
    cit_callbacks callbacks;
    cit_dataset *handle;
    const char *path;
    int callers_threads;
    locale_t callers_locale;
    char *claim;
    Db *db;
    Dataset *dataset;
    Error error;
} Job;

// Whether or not it succeeds, job_end must follow.
bool job_begin(Job *job, cit_dataset *handle);

// Fills `db`, with the known folders brought up to date.
bool job_open(Job *job);

// The same, and then `dataset`.
bool job_load(Job *job, LoadDepth depth);

cit_status job_end(Job *job, bool ok);

// The index of `word`, in any letter case, in the NULL-terminated `names`; -1 after a usage error.
int job_choice(Job *job, const char *word, const char *const *names);
