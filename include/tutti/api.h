/* The export macro and the version query, which every public header includes. */
#ifndef TUTTI_API_H
#define TUTTI_API_H

#include "tutti/version.h"

#ifdef __cplusplus
#define TUTTI_API extern "C" __attribute__((visibility("default")))
#else
#define TUTTI_API __attribute__((visibility("default")))
#endif

/* Returns the TUTTI_VERSION of the loaded library, which may be newer than these headers. */
TUTTI_API const char *tutti_version(void);

#endif
