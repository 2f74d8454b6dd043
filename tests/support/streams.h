// A stream with its bytes, through the golden codec.
#ifndef WEFT_TESTS_SUPPORT_STREAMS_H
#define WEFT_TESTS_SUPPORT_STREAMS_H

#include "support/check.h"
#include "weft/codec.h"

namespace weft_test {

using Deltas = std::vector<int8_t>;

struct Stream {
  weft_descriptor descriptor;
  Bytes bytes;  // exactly the regions, so that the sanitizers see a read outside them

  weft_memory Memory() const { return {bytes.data(), bytes.size(), 0}; }

  weft_stream_status Decode(Deltas *deltas) const {
    deltas->assign(weft_descriptor_legal(&descriptor) ? weft_descriptor_positions(&descriptor) : 0,
                   99);
    return weft_decode(&descriptor, Memory(), deltas->data());
  }

  weft_stream_status Status() const {
    Deltas deltas;
    return Decode(&deltas);
  }
};

inline Stream Encode(const Deltas &deltas, weft_codec codec) {
  Bytes out(weft_encode_bound(deltas.size()));
  weft_descriptor descriptor;
  weft_encode(&codec, deltas.data(), deltas.size(), out.data(), &descriptor);
  return {descriptor, Bytes(out.data(), out.data() + weft_region_bytes(&descriptor))};
}

}  // namespace weft_test

#endif
