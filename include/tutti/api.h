/* Linkage and version, shared by the public headers. */
#ifndef TUTTI_API_H
#define TUTTI_API_H

#include "tutti/version.h"

#ifdef __cplusplus
#define TUTTI_API extern "C" __attribute__((visibility("default")))
#else
#define TUTTI_API __attribute__((visibility("default")))
#endif

/* TUTTI_VERSION of the library that is loaded, which may be later than that of these headers. */
TUTTI_API const char *tutti_version(void);

#endif
