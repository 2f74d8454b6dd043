// The cautious estimate: rows that were trained on, and candidates that were lucky.
#include <numeric>

#include "shrink/networks.h"

extern "C" {
#include "shrink/shortlist.h"
}

namespace weft_test {
namespace {

// Judges a network whose two scores are its inputs, on rows of class 0 with these margins.
class Margins {
 public:
  explicit Margins(const std::vector<int> &margins)
      : order_(margins.size()), labels_(margins.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    for (const int margin : margins) {
      rows_.insert(rows_.end(), {static_cast<int8_t>(margin), 0});
    }
    tensor_.type = WEFT_INT8;
    tensor_.shape = {2, {1, 2}};
    tensor_.scale = 1;
    graph_.tensors = &tensor_;
    graph_.inputs = graph_.outputs = &index_;
    graph_.tensor_count = graph_.input_count = graph_.output_count = 1;
    inputs_ = {WEFT_INT8, {}, rows_.data()};
    classes_ = {WEFT_UINT8, {}, labels_.data()};
    const weft_samples samples = {&inputs_, &classes_, order_.data(), order_.size()};
    Must(shrink_judge_create(&judge, &graph_, &samples, WEFT_METRIC_TOP1, &pool_, Error()));
  }
  Margins(const Margins &) = delete;
  Margins &operator=(const Margins &) = delete;
  ~Margins() { pool_close(&pool_, WEFT_OK); }

  // The bound for a change that moves the margins up and down by turns.
  double Bound(float noise) {
    for (size_t i = 0; i < order_.size(); i++) {
      judge.after[0][2 * i] = judge.before[0][2 * i] + (i % 2 == 0 ? noise : -noise);
    }
    shrink_evidence evidence;
    const double own = shrink_verdict(&judge, 1, &evidence).bound;
    return std::max(own, shrink_pooled_bound(&evidence, 1, 0));
  }

  shrink_judge judge = {};

 private:
  std::vector<size_t> order_;
  Bytes labels_;
  std::vector<int8_t> rows_;
  weft_tensor tensor_ = {};
  size_t index_ = 0;
  weft_graph graph_ = {};
  weft_array inputs_ = {}, classes_ = {};
  shrink_pool pool_ = {};
};

// Even from `least` to 90, but lifted to `floor`, as training on the rows would.
std::vector<int> Spread(int least, int floor) {
  std::vector<int> margins;
  for (int margin = least; margin <= 90; margin++) {
    margins.insert(margins.end(), 20, std::max(margin, floor));
  }
  return margins;
}

TEST(Judge, RowsThatWereTrainedOnGetBackTheirNarrowMargins) {
  const std::vector<int> unseen = Spread(-10, -10);
  const std::vector<int> lifted = Spread(-10, 25);
  Margins trained(lifted);
  for (size_t i = 0; i < lifted.size(); i++) {
    ASSERT_EQ(trained.judge.handicaps[i], lifted[i] - unseen[i]) << i;
  }
  const double bound = Margins(unseen).Bound(3);
  EXPECT_NEAR(trained.Bound(3), bound, 0.25);
  EXPECT_GT(trained.Bound(3), 0.5);
  EXPECT_LT(Margins(Spread(25, 25)).Bound(3), 0.01);
}

TEST(Shortlist, LaterCandidatesUnmaskALuckyOne) {
  shrink_shortlist list = {};
  const auto add = [&](double price, double drop) {
    shrink_entry entry = {price};
    entry.candidate.total.bytes = static_cast<uint64_t>(1000 / price);
    shrink_shortlist_add(&list, &entry, {price, drop, 0.1}, 1);
  };
  add(1, 0.2);
  add(10, 0.7);
  EXPECT_EQ(shrink_shortlist_best(&list, false)->price, 10);
  add(11, 1.4);
  EXPECT_EQ(shrink_shortlist_best(&list, false)->price, 1);
  EXPECT_NEAR(list.entries[1].candidate.verdict.bound, 1.1, 0.01);
  EXPECT_EQ(shrink_shortlist_bracket(&list).low, 1);
  EXPECT_EQ(shrink_shortlist_bracket(&list).high, 10);
  shrink_shortlist_free(&list);
}

}  // namespace
}  // namespace weft_test
