#include "coverage/recorder.h"

#include <verilated_syms.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "coverage/totals.h"

namespace weft {
namespace {

// Every instance of a design lists its counters and signals in the same order.
struct Totals {
  struct Counter {
    std::string kind, name;
    uint64_t hits;
  };
  struct Signal {
    std::string name;
    std::vector<uint8_t> rose, fell;
    size_t bits;
  };
  std::vector<Counter> counters;
  std::vector<Signal> signals;
};

std::mutex totals_mutex;
std::map<std::string, Totals> totals_by_design;
thread_local Recorder *newest;

// ".top.g__BRA__1__KET__.u" is "g[1].u".
std::string BelowTop(std::string path) {
  path.erase(0, path.find('.', 1) + 1);
  for (const auto &[code, bracket] : {std::pair{"__BRA__", "["}, {"__KET__", "]"}}) {
    for (size_t at; (at = path.find(code)) != std::string::npos;) {
      path.replace(at, std::strlen(code), bracket);
    }
  }
  return path;
}

Totals::Counter Describe(const Recorder::Counter &counter) {
  if (std::strstr(counter.page, "v_user/") != nullptr) {
    return {"bin", BelowTop(counter.scope), 0};
  }
  const std::string file = counter.file;
  return {"line",
          file.substr(file.rfind("/rtl/") + 1) + ":" + std::to_string(counter.line) + ":" +
              std::to_string(counter.column) + " " + counter.kind,
          0};
}

std::string Hexadecimal(const std::vector<uint8_t> &mask, size_t bits) {
  std::string text;
  for (size_t digit = (bits + 3) / 4; digit-- > 0;) {
    text += "0123456789abcdef"[mask[digit / 2] >> digit % 2 * 4 & 15];
  }
  return text;
}

// Not the copies of the pins, the temporaries of a process, or what the bench binds.
bool IsOfDesign(const char *scope) {
  const auto has = [scope](const char *word) { return std::strstr(scope, word) != nullptr; };
  return !has("TOP") && !has(".unnamedblk") && !has("_checker") && !has(".u_bins");
}

// The clock is always low when it is sampled.
bool Toggles(const VerilatedVar &variable) {
  return !variable.isParam() && variable.udims() == 0 && std::strcmp(variable.name(), "clk_i") != 0;
}

}  // namespace

Recorder::Recorder(VerilatedContext &context) : context_(context) {
  // Random initial values would reach lines, and toggle bits, that no stimulus does.
  context.randReset(0);
  newest = this;
}

void Recorder::Add(const Counter &counter) { newest->counters_.push_back(counter); }

void Recorder::Start() {
  for (const auto &[path, scope] : *context_.scopeNameMap()) {
    if (scope->varsp() == nullptr || !IsOfDesign(path)) {
      continue;
    }
    for (const auto &[name, variable] : *scope->varsp()) {
      if (Toggles(variable)) {
        signals_.push_back({path, name, static_cast<const uint8_t *>(variable.datap()),
                            static_cast<size_t>(variable.packed().elements()), 0});
      }
    }
  }
  std::sort(signals_.begin(), signals_.end(),
            [](const Signal &a, const Signal &b) { return a.bytes < b.bytes; });

  // All signals are members of one object, so the bytes between two can be read too.
  constexpr ptrdiff_t kWidestGap = 128;
  size_t size = 0;
  for (Signal &signal : signals_) {
    if (spans_.empty() || signal.bytes - (spans_.back().bytes + spans_.back().size) > kWidestGap) {
      spans_.push_back({signal.bytes, 0, size});
    }
    Span &span = spans_.back();
    signal.place = span.place + (signal.bytes - span.bytes);
    size = signal.place + (signal.bits + 7) / 8;
    span.size = size - span.place;
  }
  before_ = rose_ = fell_ = std::vector<uint8_t>(size);
}

void Recorder::Sample() {
  for (const Span span : spans_) {
    const uint8_t *__restrict now = span.bytes;
    uint8_t *__restrict before = &before_[span.place];
    uint8_t *__restrict rose = &rose_[span.place];
    uint8_t *__restrict fell = &fell_[span.place];
    for (size_t i = 0; i < span.size; i++) {
      rose[i] |= now[i] & ~before[i];
      fell[i] |= before[i] & ~now[i];
      before[i] = now[i];
    }
  }
}

void Recorder::Finish(const char *design) {
  const std::lock_guard lock(totals_mutex);
  Totals &totals = totals_by_design[design];
  if (totals.counters.empty()) {
    std::transform(counters_.begin(), counters_.end(), std::back_inserter(totals.counters),
                   Describe);
    for (const Signal &signal : signals_) {
      const std::vector<uint8_t> none((signal.bits + 7) / 8);
      totals.signals.push_back(
          {BelowTop(std::string(signal.scope) + "." + signal.name), none, none, signal.bits});
    }
  }
  for (size_t c = 0; c < counters_.size(); c++) {
    totals.counters[c].hits += *counters_[c].hits;
  }
  for (size_t s = 0; s < signals_.size(); s++) {
    Totals::Signal &total = totals.signals[s];
    for (size_t i = 0; i < total.rose.size(); i++) {
      total.rose[i] |= rose_[signals_[s].place + i];
      total.fell[i] |= fell_[signals_[s].place + i];
    }
  }
}

}  // namespace weft

void weft_coverage_list(json_t *coverage) {
  const std::lock_guard lock(weft::totals_mutex);
  for (const auto &[design, totals] : weft::totals_by_design) {
    const auto key = [&design = design](std::string kind, const std::string &name) {
      return kind.append(" ").append(design).append(" ").append(name);
    };
    // The instances of a module share its lines.
    for (const auto &counter : totals.counters) {
      const std::string name = key(counter.kind, counter.name);
      const json_int_t earlier = json_integer_value(json_object_get(coverage, name.c_str()));
      json_object_set_new(coverage, name.c_str(),
                          json_integer(earlier + static_cast<json_int_t>(counter.hits)));
    }
    for (const auto &signal : totals.signals) {
      const std::string name = signal.name + " " + std::to_string(signal.bits);
      json_object_set_new(coverage, key("rose", name).c_str(),
                          json_string(weft::Hexadecimal(signal.rose, signal.bits).c_str()));
      json_object_set_new(coverage, key("fell", name).c_str(),
                          json_string(weft::Hexadecimal(signal.fell, signal.bits).c_str()));
    }
  }
}
