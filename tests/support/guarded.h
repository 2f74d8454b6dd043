// Buffers that fault when overrun.
#ifndef WEFT_TESTS_SUPPORT_GUARDED_H
#define WEFT_TESTS_SUPPORT_GUARDED_H

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <vector>

namespace weft_test {

// A copy of some bytes that ends, or else starts, at an inaccessible page.
class Guarded {
 public:
  Guarded(const std::vector<uint8_t> &bytes, bool at_end) : size_(bytes.size()) {
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    const size_t room = (size_ / page + 1) * page;
    mapped_ = room + 2 * page;
    mapping_ = static_cast<uint8_t *>(
        mmap(nullptr, mapped_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (mapping_ == MAP_FAILED || mprotect(mapping_ + page, room, PROT_READ | PROT_WRITE) != 0) {
      throw std::runtime_error("cannot map guard pages");
    }
    data_ = mapping_ + page + (at_end ? room - size_ : 0);
    std::copy(bytes.begin(), bytes.end(), data_);
  }
  Guarded(const Guarded &) = delete;
  Guarded &operator=(const Guarded &) = delete;
  ~Guarded() { munmap(mapping_, mapped_); }

  uint8_t *data() const { return data_; }
  int8_t *deltas() const { return reinterpret_cast<int8_t *>(data_); }
  std::vector<uint8_t> bytes() const { return {data_, data_ + size_}; }

 private:
  size_t size_, mapped_;
  uint8_t *mapping_, *data_;
};

}  // namespace weft_test

#endif
