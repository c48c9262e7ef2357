/* The library's version. */
#include "tutti/api.h"

const char *tutti_version(void) { return TUTTI_VERSION; }
