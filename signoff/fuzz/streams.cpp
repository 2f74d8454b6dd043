// The target for compressed weights: bare streams, .weft files, and the twin's command lists.
#include "support/streams.h"

#include <zlib.h>

#include "firmware.h"
#include "fuzz/promises.h"
#include "kernels/tiers.h"
#include "support/class_streams.h"
#include "weft/coders.h"
#include "weft/container.h"
#include "weft/npz.h"
#include "weft/plugin_codec.h"
#include "weft/twin.h"

// That of examples/bitmask.
extern "C" const weft_plugin weft_plugin_entry;

namespace weft_test::fuzz {
namespace {

constexpr size_t kMostPositions = 1 << 14, kChecksumBytes = 4;

template <typename T>
std::string Stored(const T *first, size_t count) {
  return {reinterpret_cast<const char *>(first), count * sizeof(T)};
}

std::vector<uint32_t> WordsOf(const std::string &bytes) {
  std::vector<uint32_t> words(bytes.size() / 4);
  bytes.copy(reinterpret_cast<char *>(words.data()), 4 * words.size());
  return words;
}

// The memory's base address follows the descriptor.
std::string StreamInput(weft_descriptor descriptor, const Bytes &memory, uint32_t base) {
  uint32_t words[WEFT_MAX_DESCRIPTOR_WORDS];
  weft_descriptor_relocate(&descriptor, base);
  weft_descriptor_pack(&descriptor, words);
  return Bundle(
      {{"descriptor", Stored(words, weft_descriptor_words(&descriptor)) + Stored(&base, 1)},
       {"memory", Text(memory)}});
}

// The two parts of a stream decode to the whole.
void Split(const weft_descriptor &stream, weft_memory memory, const Deltas *whole) {
  weft_descriptor parts[2];
  const uint32_t granule = weft_descriptor_legal(&stream) ? weft_slice_granule(&stream) : 1;
  const bool split =
      Accepted(weft_stream_split(&stream, memory, 3 * granule, &parts[0], &parts[1], Fresh()));
  if (whole == nullptr) {
    return;
  }
  Require(split, "a valid stream splits");
  Deltas joined(whole->size());
  int8_t *next = joined.data();
  for (const weft_descriptor &part : parts) {
    Require(part.subsets == 0 || weft_decode(&part, memory, next) == WEFT_STREAM_OK,
            "a slice is valid");
    next += weft_descriptor_positions(&part);
  }
  Require(joined == *whole, "slices decode to the whole");
}

// The decoders of other hardware's formats read only what their encoders wrote.
void Recode(const Deltas &deltas, size_t choice) {
  static const weft_coders coders = [] {
    weft_coders list = {};
    const weft_codec codec = weft_codec_default();
    Must(weft_coders_add_named(&list, "hardware", &codec, Error()));
    return list;
  }();
  const weft_matrix matrix = {deltas.data(), 4, deltas.size() / 4, 1, 8};
  weft_survey survey;
  Must(weft_survey_matrix(&matrix, &survey, Error()));
  Must(weft_coder_verify(&coders.items[choice % coders.count], &matrix, &survey, nullptr, Error()));
}

bool UseStream(const std::vector<uint32_t> &words, const Bytes &bytes, size_t choice) {
  weft_descriptor stream;
  if (weft_descriptor_unpack(words.data(), words.size(), &stream) == 0) {
    return false;
  }
  const weft_memory memory = {bytes.data(), bytes.size(), words.back()};
  const bool plugin = weft_plugin_descriptor_legal(&stream);
  const size_t positions =
      plugin || weft_descriptor_legal(&stream) ? weft_descriptor_positions(&stream) : 0;
  if (positions > kMostPositions) {
    return false;
  }
  Deltas expected(positions);
  if (plugin) {
    return weft_plugin_decode(&weft_plugin_entry, &stream, memory, expected.data()) == 0;
  }
  const weft_stream_status verdict = weft_decode(&stream, memory, expected.data());
  const bool valid = verdict == WEFT_STREAM_OK;
  for (const char *tier : kTiers) {
    if (weft_host_select(tier, nullptr) != WEFT_OK) {
      continue;
    }
    // The sanitizers do not see masked vector loads and stores, but guard pages do.
    const Guarded source(bytes, choice % 4 != 0), deltas(Bytes(positions, 99), true);
    Require(weft_host_decode(&stream, {source.data(), memory.size, memory.base}, deltas.deltas()) ==
                verdict,
            "each tier gives the golden verdict");
    Require(!valid || std::memcmp(deltas.data(), expected.data(), positions) == 0,
            "each tier gives the golden deltas");
  }
  Split(stream, memory, valid ? &expected : nullptr);
  if (valid) {
    Recode(expected, choice);
  }
  return valid;
}

std::string ContainerInput(const weft_graph &graph, const weft_codec &codec, uint32_t interleave) {
  Image image;
  Must(weft_image_build(graph.weights, graph.weights_count, &codec, interleave, weft_encode, &image,
                        Error()));
  const ScratchFolder folder;
  Must(WriteTo(folder / "f",
               [&](FILE *out) { return weft_container_write(out, &graph, &image, Error()); }));
  return Bundle({{"container", Text(ReadFile(folder / "f"))}});
}

bool UseContainer(const Bytes &file) {
  Graph golden, host;
  const weft_status status =
      weft_container_read(file.data(), file.size(), weft_decode, &golden, Fresh());
  Require(weft_container_read(file.data(), file.size(), weft_host_decode, &host, nullptr) == status,
          "both decoders give one verdict");
  if (!Accepted(status)) {
    return false;
  }
  for (size_t i = 0; i < golden.weights_count; i++) {
    Require(std::memcmp(golden.weights[i].values, host.weights[i].values,
                        weft_weights_count(&host.weights[i])) == 0,
            "both decoders give the same weights");
  }
  return Completed(
      WriteTo("/dev/null", [&](FILE *out) { return weft_npz_write_weights(out, &host, Fresh()); }),
      "a file that is read can be unpacked");
}

// The twin on a bus that fails after a while, since a legal job may be very long.
struct Board {
  Bytes memory;
  int transfers = 3000;
  std::unique_ptr<weft_twin, void (*)(weft_twin *)> twin{nullptr, weft_twin_free};

  explicit Board(Bytes contents) : memory(std::move(contents)) {
    const auto read = [](void *self, uint32_t address, uint8_t *bytes, uint32_t count) {
      const uint8_t *place = static_cast<Board *>(self)->At(address, count);
      return place != nullptr && std::memcpy(bytes, place, count) != nullptr;
    };
    const auto write = [](void *self, uint32_t address, const uint8_t *bytes, uint32_t count) {
      uint8_t *place = static_cast<Board *>(self)->At(address, count);
      return place != nullptr && std::memcpy(place, bytes, count) != nullptr;
    };
    weft_hardware hardware;
    Must(weft_hardware_named("small", &hardware, Error()));
    hardware.schemes = WEFT_ALL_SCHEMES;
    weft_twin *made = nullptr;
    Must(weft_twin_create(&hardware, {read, write, this}, &made, Error()));
    twin.reset(made);
  }

  uint8_t *At(size_t address, size_t count) {
    return transfers-- > 0 && address + count <= memory.size() ? memory.data() + address : nullptr;
  }

  static void Execute(void *twin) {
    uint64_t cycles = 0;
    Accepted(weft_twin_execute(static_cast<weft_twin *>(twin), &cycles, Fresh()));
    weft_twin_complete(static_cast<weft_twin *>(twin), cycles);
  }
};

std::string JobInput(const weft_graph &graph, const weft_codec &codec) {
  const Image image = Compress(graph, codec);
  Board board(Bytes(1 << 16));
  std::copy_n(image.bytes, image.size, board.memory.begin());
  const weft_conv &conv = graph.layers[0].conv;
  const weft_device device = weft_twin_device(board.twin.get());
  const firmware_board firmware = {device, Board::Execute, board.memory.data(),
                                   board.memory.size()};
  Bytes input(weft_conv_inputs(&conv), 5), output(weft_conv_outputs(&conv));
  Must(firmware_run_layer(&firmware, &conv, &image, 0, input.data(), output.data(), Error()));
  uint32_t words[WEFT_JOB_WORDS];
  for (uint32_t i = 0; i < WEFT_JOB_WORDS; i++) {
    words[i] = device.read(device.context, WEFT_REGISTER_JOB + 4 * i);
  }
  const weft_job_record job = weft_unpack_job(words);
  board.memory.resize(job.compute_list + size_t{4} * job.compute_words);
  return Bundle({{"job", Stored(words, WEFT_JOB_WORDS)}, {"memory", Text(board.memory)}});
}

// Fills never touch the bus, and one may legally take hours.
bool FillsLittle(const weft_job_record &job, const Bytes &memory) {
  uint32_t words[WEFT_LOAD_WORDS];
  double bytes = 0;
  for (size_t i = 0, at = job.load_list; i < job.load_words && at + sizeof words <= memory.size();
       i += WEFT_LOAD_WORDS, at += sizeof words) {
    std::memcpy(words, &memory[at], sizeof words);
    const weft_load_record load = weft_unpack_load(words);
    bytes += static_cast<double>(load.fill) * load.rows * load.columns * load.bytes;
  }
  return bytes <= kMostPositions;
}

bool UseJob(std::vector<uint32_t> words, const Bytes &memory) {
  words.resize(WEFT_JOB_WORDS);
  const weft_job_record job = weft_unpack_job(words.data());
  if (!FillsLittle(job, memory)) {
    return false;
  }
  const Board board(memory);
  const weft_device device = weft_twin_device(board.twin.get());
  weft_device_start(&device, &job);
  Board::Execute(board.twin.get());
  return weft_device_finish(&device) == WEFT_RESULT_OK;
}

Inputs Seeds() {
  Inputs seeds;
  weft_random random = {1};
  for (uint32_t i = 0; i < 18; i++) {
    const uint32_t m = 4U << (i / 3 % 3), schemes = WEFT_SCHEME_BIT(i % WEFT_SCHEME_COUNT);
    const weft_codec codec = {schemes, m, 3 + i / 9};
    Deltas deltas(size_t{m} * weft_random_range(&random, 1, 150));
    weft_random_deltas(&random, deltas.data(), deltas.size(), m);
    const Stream stream = Encode(deltas, codec);
    seeds.push_back(StreamInput(stream.descriptor, stream.bytes,
                                i % 2 * -static_cast<uint32_t>(stream.bytes.size())));
    const ClassStream unusual = RandomClassStream(&random, m, 1 + 7 * i);
    seeds.push_back(StreamInput(unusual.descriptor, unusual.bytes, 4096));
    Graph graph = SyntheticGraph(weft_random_conv(&random, 4, 5), &random);
    if (i < 9) {
      seeds.push_back(JobInput(graph, {schemes, 8, 3}));
    }
    weft_weights *weights = graph.weights;
    if (i % 2 == 0 && weights->type == WEFT_INT8 && !weights->depthwise) {
      Must(weft_weights_add_blocks(weights, 3, i % 4 == 0, Error()));
    }
    seeds.push_back(ContainerInput(graph, codec, 1 + i % 2));
  }
  const Deltas deltas = {0, 1, 0, 0, 5, 0, -3, 0, 0, 0, 0, 9, 0, 0, 0, 0};
  const weft_plugin_shape shape = {2, 8, 8};
  uint8_t *bytes = nullptr;
  weft_descriptor stream;
  Must(weft_plugin_encode(&weft_plugin_entry, &shape, deltas.data(), &bytes, &stream, Error()));
  seeds.push_back(StreamInput(stream, {bytes, bytes + weft_region_bytes(&stream)}, 0));
  std::free(bytes);
  return seeds;
}

void Mutate(Mutator &mutator, std::string &input) {
  mutator.OneFile(input, [&](File &file) {
    std::string &bytes = file.content;
    mutator.Binary(bytes, file.name == "container" ? 1 : 4);
    if (file.name == "container" && bytes.size() > kChecksumBytes && mutator.Percent(98)) {
      const size_t end = bytes.size() - kChecksumBytes;
      const uLong checksum = crc32_z(0, reinterpret_cast<const Bytef *>(bytes.data()), end);
      std::memcpy(&bytes[end], &checksum, kChecksumBytes);
    }
  });
}

bool Run(const std::string &input) {
  const Files files = Unbundle(input);
  if (files.empty()) {
    return false;
  }
  const Bytes last(files.back().content.begin(), files.back().content.end());
  if (files[0].name == "container") {
    return UseContainer(last);
  }
  const std::vector<uint32_t> words = WordsOf(files[0].content);
  return files[0].name == "job" ? UseJob(words, last) : UseStream(words, last, Choice(input, 1000));
}

}  // namespace

const Target kStreams = {"streams", Seeds, Mutate, Run};

}  // namespace weft_test::fuzz
