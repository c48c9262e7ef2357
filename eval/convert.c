#include "eval/convert.h"

void tutti_eval_convert(tutti_conversion conversion, const char *from, char *to, int64_t to_bytes) {
  const int64_t from_size = tutti_type_size(conversion.from), to_size = tutti_type_size(conversion.to);
  for (int64_t i = 0; i < to_bytes / to_size; i++)
    tutti_type_store(conversion.to, tutti_type_load(conversion.from, from + i * from_size), to + i * to_size);
}
