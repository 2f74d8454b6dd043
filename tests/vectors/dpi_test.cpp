// The DPI library, called as a simulator calls it, and the checks on plug-ins.
#include "vectors/sets.h"
#include "weft/plugin_codec.h"
#include "weft_dpi.h"

namespace weft_test {
namespace {

using ::testing::HasSubstr;

class Model {
 public:
  explicit Model(int schemes = 0, int m = 0, int h = 0) : handle(weft_dpi_create(schemes, m, h)) {}
  Model(const Model &) = delete;
  Model &operator=(const Model &) = delete;
  ~Model() { weft_dpi_destroy(handle); }

  // Two subsets: the example of docs/format.md.
  void QueueExample(int scheme = WEFT_SCHEME_HEADER_BODY) const {
    ASSERT_TRUE(weft_dpi_set_memory(handle, 0x100, 64));
    for (const int delta : {0, 0, 0, 0, 0, 0, 0, 0, 1, -1, 0, 2, -3, 0, 0, 3}) {
      weft_dpi_add_delta(handle, static_cast<char>(delta));
    }
    ASSERT_TRUE(weft_dpi_encode(handle, scheme, 8, 3, 2, 0x100)) << Message();
    for (int i = 0; i < weft_dpi_descriptor_words(handle); i++) {
      weft_dpi_push_descriptor(handle, weft_dpi_descriptor_word(handle, i));
    }
  }

  bool End(uint32_t status) const {
    const weft_sv_logic value = {status, 0};
    return weft_dpi_check_end(handle, &value);
  }
  std::string Message() const { return weft_dpi_message(handle); }

  void *const handle;
};

struct Beat {
  weft_sv_logic deltas[WEFT_DPI_MAX_LANES / 4] = {
      {0, 0}, {0, 0}, {0x0200ff01, 0}, {0x030000fd, 0}, {~0U, ~0U}};
  weft_sv_logic empty = {1, ~3U};
};

std::string Verdict(const Beat &beat, int subsets, uint32_t status) {
  const Model model;
  model.QueueExample();
  return weft_dpi_check_beat(model.handle, beat.deltas, &beat.empty, subsets) && model.End(status)
             ? "ok"
             : model.Message();
}

TEST(Dpi, JudgesBeatsAndStatus) {
  EXPECT_EQ(Verdict({}, 2, 0), "ok");
  EXPECT_EQ(Verdict({}, 1, 0), "stream 0 ends after 1 of its 2 subsets");
  EXPECT_EQ(Verdict({}, 3, 0), "stream 0 runs on past its 2 subsets");
  EXPECT_EQ(Verdict({}, 2, 4), "stream 0, status after subset 2: expected 0, got 4");
  EXPECT_THAT(Verdict({}, 17, 0), HasSubstr("0 to 128 lanes"));
  Beat wrong, unknown, flag;
  wrong.deltas[3].aval++;
  unknown.deltas[0].bval = 0x100;
  flag.empty.aval = 3;
  EXPECT_EQ(Verdict(wrong, 2, 0), "stream 0, delta 12: expected -3, got -2");
  EXPECT_EQ(Verdict(unknown, 2, 0), "stream 0, delta 1: expected 0, got x or z");
  EXPECT_EQ(Verdict(flag, 2, 0), "stream 0, empty flag 1: expected 0, got 1");
}

TEST(Dpi, KeepsModelsApart) {
  const Model any, narrow(0, 16, 0), own(WEFT_SCHEME_BIT(WEFT_SCHEME_RAW));
  ASSERT_TRUE(weft_dpi_load_plugin(own.handle, WEFT_BITMASK_PLUGIN));
  any.QueueExample();
  narrow.QueueExample();
  own.QueueExample(WEFT_SCHEME_PLUGIN);
  own.QueueExample();
  EXPECT_EQ(weft_dpi_read_byte(any.handle, 0x101), 0x12);
  EXPECT_EQ(weft_dpi_pending(own.handle), 2);
  const Beat beat;
  EXPECT_TRUE(weft_dpi_check_beat(own.handle, beat.deltas, &beat.empty, 2) && own.End(0))
      << own.Message();
  EXPECT_TRUE(own.End(WEFT_STREAM_BAD_DESCRIPTOR));
  EXPECT_EQ(weft_dpi_status(any.handle), WEFT_STREAM_OK);
  EXPECT_EQ(weft_dpi_status(narrow.handle), WEFT_STREAM_BAD_DESCRIPTOR);
  EXPECT_EQ(weft_dpi_status(own.handle), -1);
}

TEST(Dpi, RefusesMisuse) {
  const Model model;
  const Beat beat;
  EXPECT_FALSE(weft_dpi_check_beat(model.handle, beat.deltas, &beat.empty, 1) || model.End(0));
  EXPECT_FALSE(weft_dpi_write_byte(model.handle, 0, 0) ||
               weft_dpi_set_memory(model.handle, ~0U, 2));
  EXPECT_EQ(weft_dpi_read_byte(model.handle, 0), -1);
  EXPECT_FALSE(weft_dpi_add_random_deltas(model.handle, 1, 1 << 30, 16));
  for (const auto &[scheme, m, text] : {std::tuple{14, 8, "neither"},
                                        {1, 5, "4, 8 or 16"},
                                        {1, 16, "whole subsets"},
                                        {1, 8, "not inside"}}) {
    ASSERT_TRUE(weft_dpi_add_random_deltas(model.handle, 1, 3, 8));
    EXPECT_FALSE(weft_dpi_encode(model.handle, scheme, m, 3, 1, 0));
    EXPECT_THAT(model.Message(), HasSubstr(text));
  }
  EXPECT_EQ(weft_dpi_requantise(7984, 1583594044, -9, 0, 1, -128, 127), 13);
  EXPECT_EQ(weft_dpi_requantise(7984, 1583594044, -9, 1, 1, -128, 127), 12);
  EXPECT_EQ(weft_dpi_requantise(1, 1, 31, 0, 0, -128, 127), INT32_MIN);
}

TEST(Dpi, PredictsWhatTheVectorsHold) {
  const Set set({"--random", "240", "--kind", "stream", "--form", "bin", "--scheme", "auto",
                 "--subset", "4,8,16", "--header-bits", "3,4"});
  const Model model;
  for (size_t i = 0; i < set.Count(); i++) {
    const Bytes image = set.Values<uint8_t>(i, "image");
    weft_dpi_set_memory(model.handle, 0, static_cast<unsigned>(image.size()));
    for (unsigned address = 0; address < image.size(); address++) {
      weft_dpi_write_byte(model.handle, address, image[address]);
    }
    for (const uint32_t word : set.Values<uint32_t>(i, "descriptor")) {
      weft_dpi_push_descriptor(model.handle, word);
    }
    Bytes deltas, flags;
    uint32_t beat[WEFT_DPI_MAX_LANES / 4], empty = 0;
    for (int count = 0; (count = weft_dpi_next_beat(model.handle, 11, beat, &empty)) > 0;) {
      const auto *lanes = reinterpret_cast<const uint8_t *>(beat);
      deltas.insert(deltas.end(), lanes, lanes + count * set.Integer(i, {"subset_size"}));
      for (int s = 0; s < count; s++) {
        flags.push_back(empty >> s & 1);
      }
    }
    ASSERT_TRUE(model.End(set.Values<uint8_t>(i, "status")[0])) << model.Message();
    if (set.Has(i, "deltas")) {
      ASSERT_EQ(deltas, set.Values<uint8_t>(i, "deltas"));
      ASSERT_EQ(flags, set.Values<uint8_t>(i, "empty"));
    }
  }
}

TEST(PlugIns, ThatBreakTheirContractAreNamed) {
  const weft_plugin *bitmask = nullptr;
  Must(weft_plugin_load(WEFT_BITMASK_PLUGIN, &bitmask, Error()));
  const auto encode = [&](const std::function<void(weft_plugin &)> &change) {
    weft_plugin plugin = *bitmask;
    change(plugin);
    const weft_plugin_shape shape = {1, 4, 4};
    const int8_t deltas[] = {0, 1, 2, 3};
    uint8_t *bytes = nullptr;
    weft_descriptor descriptor;
    const weft_status status =
        weft_plugin_encode(&plugin, &shape, deltas, &bytes, &descriptor, Error());
    free(bytes);
    return std::string(status == WEFT_OK ? "ok" : Error()->message);
  };
  EXPECT_EQ(encode([](weft_plugin &) {}), "ok");
  EXPECT_EQ(encode([](weft_plugin &p) { p.decode = [](auto, auto, auto) { return 0; }; }),
            "plug-in bitmask: delta 0 is encoded from 0 and decoded to -1");
  EXPECT_THAT(encode([](weft_plugin &p) { p.decode = [](auto, auto, auto) { return 7; }; }),
              HasSubstr("status 7"));
  EXPECT_THAT(encode([](weft_plugin &p) { p.encode = [](auto, auto, auto, auto) { return 1; }; }),
              HasSubstr("refuses"));
  EXPECT_THAT(encode([](weft_plugin &p) { p.encode = [](auto, auto, auto, auto) { return 0; }; }),
              HasSubstr("0 regions"));
  EXPECT_THAT(encode([](weft_plugin &p) { p.bound = [](auto) { return size_t{3}; }; }),
              HasSubstr("outside the 3 bytes"));
  EXPECT_THAT(encode([](weft_plugin &p) { p.bound = [](auto) { return SIZE_MAX; }; }),
              HasSubstr("limit"));
}

}  // namespace
}  // namespace weft_test
