// Class-offset streams of every kind, made without the encoder, which never writes most of them.
#ifndef WEFT_TESTS_SUPPORT_CLASS_STREAMS_H
#define WEFT_TESTS_SUPPORT_CLASS_STREAMS_H

#include <algorithm>
#include <vector>

#include "weft/random.h"
#include "weft/stream.h"

namespace weft_test {

struct ClassStream {
  weft_descriptor descriptor;
  std::vector<uint8_t> bytes;  // the regions, back to back from address 0
  std::vector<int8_t> deltas;
};

inline weft_class_format RandomClassFormat(weft_random *random) {
  const auto pick = [random](int32_t low, int32_t high) {
    return static_cast<uint8_t>(weft_random_range(random, low, high));
  };
  weft_class_format format = {};
  format.group_log2 = pick(0, 2) == 0 ? 0 : pick(3, 5);
  format.masked = pick(0, 1) == 1;
  format.class_bits = pick(0, WEFT_MAX_CLASS_BITS);
  const int32_t widest = pick(0, 1) == 0 ? WEFT_MAX_CLASS_WIDTH : pick(0, WEFT_MAX_CLASS_WIDTH);
  const int32_t narrowest = pick(0, 3) == 0 ? widest : 0;
  const int32_t highest = pick(0, 3) == 0 ? 0 : 255;  // so that some subsets come out as zeros
  for (unsigned k = 0; k < 1U << format.class_bits; k++) {
    format.bases[k] = pick(0, highest);
    format.widths[k] = pick(narrowest, widest);
  }
  if (weft_layer_region(&format, WEFT_LAYER_OFFSETS) == 0) {
    format.widths[0] = std::max<uint8_t>(format.widths[0], 1);
  }
  return format;
}

// A region whose don't-care bits are random.
class RandomRegion {
 public:
  explicit RandomRegion(weft_random *random)
      : random_(random),
        first_bit_(weft_random_percent(random, 50) ? 0 : Draw(3)),
        bits_(first_bit_) {
    Grow();
  }

  // Appends `count` random bits and returns them.
  unsigned Put(unsigned count) { return Put(count, Draw(count)); }

  unsigned Put(unsigned count, unsigned value) {
    for (unsigned i = 0; i < count; i++) {
      const size_t bit = bits_++;
      Grow();
      bytes_.back() ^=
          static_cast<uint8_t>(((bytes_.back() >> bit % 8 ^ value >> i) & 1) << bit % 8);
    }
    return value;
  }

  void AppendTo(ClassStream *stream) const {
    stream->descriptor.regions[stream->descriptor.region_count++] = {
        static_cast<uint32_t>(stream->bytes.size()), static_cast<uint32_t>(bytes_.size()),
        static_cast<uint8_t>(first_bit_)};
    stream->bytes.insert(stream->bytes.end(), bytes_.begin(), bytes_.end());
  }

 private:
  unsigned Draw(unsigned bits) { return weft_random_range(random_, 0, (1 << bits) - 1); }

  void Grow() {
    if (8 * bytes_.size() < bits_) {
      bytes_.push_back(static_cast<uint8_t>(Draw(8)));
    }
  }

  weft_random *random_;
  size_t first_bit_, bits_;
  std::vector<uint8_t> bytes_;
};

// The percentages are those of group and mask bits that are 1.
inline ClassStream MakeClassStream(weft_random *random, const weft_class_format &format,
                                   uint32_t subset_size, uint32_t subsets, int32_t group_percent,
                                   int32_t mask_percent) {
  ClassStream stream = {};
  stream.descriptor.version = WEFT_STREAM_VERSION;
  stream.descriptor.subset_log2 = static_cast<uint8_t>(__builtin_ctz(subset_size));
  stream.descriptor.subsets = subsets;
  weft_class_format_store(&format, &stream.descriptor);
  RandomRegion layers[] = {RandomRegion(random), RandomRegion(random), RandomRegion(random),
                           RandomRegion(random)};
  bool live = true;
  for (uint32_t i = 0; i < subsets * subset_size; i++) {
    if (format.group_log2 > 0 && i % (1U << format.group_log2) == 0) {
      live = layers[WEFT_LAYER_GROUPS].Put(1, weft_random_percent(random, group_percent));
    }
    uint8_t code = 0;
    if (live && (!format.masked ||
                 layers[WEFT_LAYER_MASK].Put(1, weft_random_percent(random, mask_percent)))) {
      const unsigned k = layers[WEFT_LAYER_CLASSES].Put(format.class_bits);
      code =
          static_cast<uint8_t>(format.bases[k] + layers[WEFT_LAYER_OFFSETS].Put(format.widths[k]));
    }
    stream.deltas.push_back(static_cast<int8_t>(code >> 1 ^ -(code & 1)));
  }
  for (int layer = 0; layer < WEFT_STREAM_LAYERS; layer++) {
    if (weft_has_layer(&format, static_cast<weft_stream_layer>(layer))) {
      layers[layer].AppendTo(&stream);
    }
  }
  return stream;
}

inline ClassStream RandomClassStream(weft_random *random, uint32_t subset_size, uint32_t subsets) {
  constexpr int32_t kPercents[] = {0, 5, 50, 50, 50, 80, 95, 100};
  const weft_class_format format = RandomClassFormat(random);
  const int32_t group_percent = kPercents[weft_random_range(random, 0, 7)];
  const int32_t mask_percent = kPercents[weft_random_range(random, 0, 7)];
  return MakeClassStream(random, format, subset_size, subsets, group_percent, mask_percent);
}

}  // namespace weft_test

#endif
