/* Explains, when it is opened, why a vendor's driver was left out of this build. */
#include "runtime/gpu/drivers/driver.h"

#ifdef TUTTI_WHY_NO_HIP
tutti_error *tutti_hip_driver_open(G_GNUC_UNUSED int max_gpus, G_GNUC_UNUSED tutti_driver **out_driver) {
  return tutti_fail(TUTTI_ERROR_UNSUPPORTED, "this build of tutti has no HIP back end, because " TUTTI_WHY_NO_HIP);
}
#endif

#ifdef TUTTI_WHY_NO_CUDA
tutti_error *tutti_cuda_driver_open(G_GNUC_UNUSED int max_gpus, G_GNUC_UNUSED tutti_driver **out_driver) {
  return tutti_fail(TUTTI_ERROR_UNSUPPORTED, "this build of tutti has no CUDA back end, because " TUTTI_WHY_NO_CUDA);
}
#endif
