// Packing and unpacking for every record of registers.h.
#include <string.h>

#include "weft/registers.h"

#define FIELD_MASK(bits) (UINT32_MAX >> (32 - (bits)))

#define PACK_FIELD(name, first, bits) \
  words[(first) / 32] |= (record->name & FIELD_MASK(bits)) << (first) % 32;

#define UNPACK_FIELD(name, first, bits) \
  record.name = words[(first) / 32] >> (first) % 32 & FIELD_MASK(bits);

#define DEFINE_RECORD(name, NAME, length)                                      \
  void weft_pack_##name(const weft_##name##_record *record, uint32_t *words) { \
    memset(words, 0, (length) * sizeof *words);                                \
    WEFT_##NAME##_FIELDS(PACK_FIELD)                                           \
  }                                                                            \
  weft_##name##_record weft_unpack_##name(const uint32_t *words) {             \
    weft_##name##_record record;                                               \
    WEFT_##NAME##_FIELDS(UNPACK_FIELD) return record;                          \
  }

WEFT_RECORDS(DEFINE_RECORD)
