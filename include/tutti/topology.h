/* A topology describes the cluster that times are predicted for. docs/reference/topologies.md lists its keys. */
#ifndef TUTTI_TOPOLOGY_H
#define TUTTI_TOPOLOGY_H

#include <stddef.h>

#include "tutti/error.h"

#define TUTTI_DEFAULT_TOPOLOGY "mi300x"

typedef struct tutti_topology tutti_topology; /* Threads may share one while nobody calls tutti_topology_set(). */

/* Returns the names of the presets, as a NULL-terminated list. */
TUTTI_API const char *const *tutti_topology_presets(void);
/* Loads a topology. `source` is the name of a preset, or the path of a JSON file. Release *out_topology with
 * tutti_topology_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_topology_load(const char *source, tutti_topology **out_topology);
/* Like tutti_topology_load(), but parses JSON in memory. `file` names the text in error messages. */
TUTTI_API tutti_error *tutti_topology_parse(const char *text, size_t size, const char *file,
                                            tutti_topology **out_topology);
/* Sets one key, such as "nic_gb_per_s" or "ll.launch_us". On failure the topology is unchanged. */
TUTTI_API tutti_error *tutti_topology_set(tutti_topology *topology, const char *key, const char *value);
/* These strings live as long as the topology. tutti_topology_set() cannot change them. */
TUTTI_API const char *tutti_topology_name(const tutti_topology *topology);
TUTTI_API const char *tutti_topology_description(const tutti_topology *topology);
/* Serializes the topology with every key. Release the text with tutti_text_free(). */
TUTTI_API char *tutti_topology_to_json(const tutti_topology *topology);
TUTTI_API int tutti_topology_devices_per_node(const tutti_topology *topology);
TUTTI_API void tutti_topology_free(tutti_topology *topology);

#endif
