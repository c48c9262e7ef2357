/* Linkage macros shared by the public headers. */
#ifndef TUTTI_API_H
#define TUTTI_API_H

#define TUTTI_VERSION "0.1.0"

#ifdef __cplusplus
#define TUTTI_API extern "C" __attribute__((visibility("default")))
#else
#define TUTTI_API __attribute__((visibility("default")))
#endif

#endif
