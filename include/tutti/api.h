/* Linkage macros shared by the public headers. */
#ifndef TUTTI_API_H
#define TUTTI_API_H

#include "tutti/version.h"

#ifdef __cplusplus
#define TUTTI_API extern "C" __attribute__((visibility("default")))
#else
#define TUTTI_API __attribute__((visibility("default")))
#endif

#endif
