/* The GPU back ends. They differ only in their drivers. */
#ifndef TUTTI_RUNTIME_GPU_BACKEND_H
#define TUTTI_RUNTIME_GPU_BACKEND_H

#include "runtime/comm/backend.h"

tutti_backend_opener tutti_hip_open, tutti_cuda_open, tutti_simt_open;

#endif
