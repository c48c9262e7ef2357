/* Stubs of the verbs transport, for a build without infiniband/verbs.h. */
#include "runtime/transport/conn.h"
#include "runtime/transport/verbs_adapters.h"

static tutti_error *refuse(void) {
  return tutti_fail(TUTTI_ERROR_UNSUPPORTED, "this build of tutti has no verbs transport, because it lacked verbs.h");
}

tutti_error *tutti_verbs_open(G_GNUC_UNUSED const char *names, G_GNUC_UNUSED const tutti_network_tuning *tuning,
                              G_GNUC_UNUSED int32_t *out_fabric, G_GNUC_UNUSED tutti_verbs **out_verbs) {
  return refuse();
}

void tutti_verbs_close(G_GNUC_UNUSED tutti_verbs *verbs) {}

tutti_error *tutti_verbs_conn(G_GNUC_UNUSED tutti_conn base, G_GNUC_UNUSED int rail,
                              G_GNUC_UNUSED tutti_conn **out_conn) {
  return refuse();
}
