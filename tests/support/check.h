// Assertions on weft's status codes, and owners for its C structures.
#ifndef WEFT_TESTS_SUPPORT_CHECK_H
#define WEFT_TESTS_SUPPORT_CHECK_H

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "weft/engine.h"

namespace weft_test {

// Pass it as the last argument of a call under Must() or EXPECT_FAILS().
inline weft_error *Error() {
  static thread_local weft_error error;
  return &error;
}

// Ends the test with the call's message, from a helper too.
inline void Must(weft_status status) {
  if (status != WEFT_OK) {
    throw std::runtime_error(Error()->message);
  }
}

#define EXPECT_FAILS(call, status, text)                                                 \
  do {                                                                                   \
    EXPECT_EQ(call, status);                                                             \
    EXPECT_THAT(std::string(::weft_test::Error()->message), ::testing::HasSubstr(text)); \
  } while (0)

// A zeroed C structure that frees itself.
template <typename T, void (*Free)(T *)>
struct Owned : T {
  Owned() : T{} {}
  Owned(Owned &&other) noexcept : T(other) { static_cast<T &>(other) = T{}; }
  Owned(const Owned &) = delete;
  Owned &operator=(const Owned &) = delete;
  Owned &operator=(Owned &&) = delete;
  ~Owned() { Free(this); }
};

using Graph = Owned<weft_graph, weft_graph_free>;
using Image = Owned<weft_image, weft_image_free>;
using Weights = Owned<weft_weights, weft_weights_free>;

struct Release {
  void operator()(weft_engine *engine) const { weft_engine_free(engine); }
  void operator()(void **tensors) const { weft_tensors_free(tensors); }
};
using Engine = std::unique_ptr<weft_engine, Release>;
using Tensors = std::unique_ptr<void *[], Release>;
using Bytes = std::vector<uint8_t>;

}  // namespace weft_test

#endif
