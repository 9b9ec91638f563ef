// Opening the CUDA back end on the harness, which is skipped where the toolkit is missing.
#pragma once

#include "model/session.h"
#include "tests/cuda/harness/standin.h"
#include "tests/support/sandbox.h"

// A file that tests/cuda/rules.mk builds, for g_free. Skips the test if there is none.
char *harness_file(const char *name);

// A suite's .init: enters a sandbox, which is also where engines are cached.
void harness_enter(void);

// The harness's settings and counts, and its back end.
Standin *harness_load(const Backend **backend);

Device *harness_open(int capability, Precision precision);

// Puts a copy of cit that loads the harness at bin/cit in the sandbox.
void harness_install(void);
