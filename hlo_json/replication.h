/* Reads the attributes sharding and parameter_replication, which say on which devices a value is equal. */
#ifndef TUTTI_HLO_JSON_REPLICATION_H
#define TUTTI_HLO_JSON_REPLICATION_H

#include "hlo_json/module.h"

/* Returns one item for each leaf, which the caller frees. An unreadable attribute declares nothing. */
tutti_replication *tutti_parameter_replication(const tutti_instruction *parameter);
/* Whether its sharding splits any of its arrays among devices. */
bool tutti_has_tiled_sharding(const tutti_instruction *instruction);

#endif
