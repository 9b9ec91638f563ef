// The release. packaging/rules.mk reads it from here.
#pragma once

#define CIT_VERSION "0.2.0"
#define CIT_RELEASE_DATE "2027-01-04"
