#include "fetch/rig.h"

#include <cstring>

#include "weft/synthetic.h"

namespace weft_test {

Rig::Rig(const weft_fetch_design &design, weft_fetch_options options)
    : random{options.memory.seed}, bytes_(options.memory.size), base_(options.memory.base) {
  // Bytes around the regions are don't-care.
  weft_random_fill(&random, bytes_.data(), bytes_.size());
  options.memory.bytes = bytes_.data();
  Must(weft_fetch_bench_create(&design, &options, &bench, Error()));
  hardware = *weft_fetch_bench_hardware(bench);
}

uint32_t Rig::Reserve(size_t bytes, size_t gap) {
  used_ += gap + bytes;
  if (used_ > bytes_.size()) {
    throw std::length_error("the rig's memory is full");
  }
  return static_cast<uint32_t>(base_ + used_ - bytes);
}

Deltas Rig::RandomDeltas(size_t subsets) {
  Deltas deltas(subsets * hardware.subset_size);
  weft_random_deltas(&random, deltas.data(), deltas.size(), hardware.subset_size);
  return deltas;
}

weft_descriptor Rig::Store(const Deltas &deltas, weft_scheme scheme, size_t gap) {
  const weft_codec codec{WEFT_SCHEME_BIT(scheme), hardware.subset_size, hardware.header_bits};
  Bytes encoded(weft_encode_bound(deltas.size()));
  weft_descriptor stream;
  weft_encode(&codec, deltas.data(), deltas.size(), encoded.data(), &stream);
  const uint32_t address = Reserve(weft_region_bytes(&stream), gap);
  std::memcpy(At(address), encoded.data(), weft_region_bytes(&stream));
  weft_descriptor_relocate(&stream, address);
  return stream;
}

weft_descriptor Rig::Store(const ClassStream &stream) {
  weft_descriptor stored = stream.descriptor;
  for (int r = stored.region_count - 1; r >= 0; r--) {
    weft_region &region = stored.regions[r];
    const uint32_t address = Reserve(region.bytes, Pick(0, 70));
    std::copy_n(stream.bytes.begin() + region.address, region.bytes, At(address));
    region.address = address;
  }
  return stored;
}

weft_status Rig::Run(const Descriptors &streams) {
  std::vector<std::string> names(streams.size());
  std::vector<Deltas> golden(streams.size());
  std::vector<weft_fetch_job> jobs;
  statuses.clear();
  for (size_t i = 0; i < streams.size(); i++) {
    const bool accepted = weft_fetch_bench_accepts(bench, &streams[i]);
    const size_t positions = accepted ? weft_descriptor_positions(&streams[i]) : 0;
    names[i] = "layer " + std::to_string(i);
    golden[i].resize(positions);
    statuses.push_back(weft_fetch_bench_predict(bench, &streams[i], golden[i].data()));
    jobs.push_back({streams[i], {names[i].c_str(), statuses[i], golden[i].data(), positions}});
  }
  return weft_fetch_bench_run(bench, jobs.data(), jobs.size(), &result, Error());
}

}  // namespace weft_test
