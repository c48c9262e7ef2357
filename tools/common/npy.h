/* NumPy's .npy files, each holding one array of every device: the leading axis is the device. */
#ifndef TUTTI_TOOLS_COMMON_NPY_H
#define TUTTI_TOOLS_COMMON_NPY_H

#include "tools/common/cli.h"

typedef struct npy_file {
  GMappedFile *mapping;
  const char *data;
  bool is_fortran_order, is_big_endian;
  tutti_array_info info;
  int devices;
} npy_file;

/* Fails unless the file holds `devices` arrays like `info`. */
cli_status npy_open(const char *path, tutti_array_info info, int devices, npy_file *file);
/* Copies `count` elements of one device's array, from the element `first` on in row-major order. */
void npy_read(const npy_file *file, int device, int64_t first, int64_t count, char *data);
void npy_close(npy_file *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(npy_file, npy_close)

/* All that comes before the data. The caller frees it. */
GString *npy_header(tutti_array_info info, int devices);

#endif
