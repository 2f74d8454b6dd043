// .npy files for the command to read.
#ifndef WEFT_TESTS_CLI_ARRAYS_H
#define WEFT_TESTS_CLI_ARRAYS_H

#include "support/reference.h"

namespace weft_test {

// Returns the path.
inline std::string SaveArray(const std::string &path, weft_dtype type, weft_shape shape,
                             Bytes data = {}) {
  if (data.empty()) {
    weft_random random = {3};
    data.resize(weft_shape_elements(&shape) * weft_dtype_size(type));
    weft_random_fill(&random, data.data(), data.size());
  }
  const weft_array array = {type, shape, data.data()};
  const std::unique_ptr<FILE, int (*)(FILE *)> file(fopen(path.c_str(), "wb"), fclose);
  Must(weft_npy_write(file.get(), &array, Error()));
  return path;
}

inline Bytes Data(const weft_array &array) {
  const auto *first = static_cast<const uint8_t *>(array.data);
  return {first, first + weft_shape_elements(&array.shape) * weft_dtype_size(array.type)};
}

}  // namespace weft_test

#endif
