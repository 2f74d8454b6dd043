// Moving fields within a word by pdep and pext. portable.h gives each function's contract.
#ifndef WEFT_KERNELS_SIMD_BMI2_H
#define WEFT_KERNELS_SIMD_BMI2_H

INLINE uint64_t spread_fields(uint64_t bits, uint64_t widths, uint64_t masks) {
  (void)widths;
  return _pdep_u64(bits, masks);
}

INLINE uint64_t join_fields(uint64_t fields, uint64_t widths, uint64_t masks) {
  (void)widths;
  return _pext_u64(fields, masks);
}

INLINE unsigned field_bits(uint64_t widths, uint64_t masks) {
  (void)widths;
  return (unsigned)__builtin_popcountll(masks);
}

INLINE uint64_t expand_bytes(uint64_t bytes, uint8_t present) {
  return _pdep_u64(bytes, _pdep_u64(present, EACH_BYTE) * 0xff);
}

INLINE uint64_t compress_bytes(uint64_t bytes, uint8_t present) {
  return _pext_u64(bytes, _pdep_u64(present, EACH_BYTE) * 0xff);
}

#endif
