#include "bench/scoreboard.h"

#include <functional>

#include "support/check.h"

namespace weft_test {
namespace {

// The message for a stream of two subsets, the second empty, after `spoil` has changed its beat.
std::string Judge(const std::function<void(weft_beat &)> &spoil,
                  weft_stream_status status = WEFT_STREAM_OK) {
  static const int8_t deltas[16] = {1, 2, 3, 4};
  weft_scoreboard *created = nullptr;
  Must(weft_scoreboard_create(16, 4, &created, Error()));
  const std::unique_ptr<weft_scoreboard, decltype(&weft_scoreboard_free)> board(
      created, weft_scoreboard_free);
  const weft_expected_stream stream{"conv", status, deltas, 8, 100};
  Must(weft_scoreboard_expect(board.get(), &stream, Error()));
  weft_beat beat{deltas, 0b11, 0b1110, true, static_cast<uint8_t>(status)};
  spoil(beat);
  // A second beat has no stream to belong to.
  if (weft_scoreboard_check(board.get(), &beat, 7, Error()) == WEFT_OK) {
    EXPECT_FAILS(weft_scoreboard_check(board.get(), &beat, 8, Error()), WEFT_ERR_MISMATCH,
                 "no stream asked");
    return "ok";
  }
  return Error()->message;
}

TEST(Scoreboard, NamesEachKindOfFault) {
  static const int8_t wrong[16] = {1, 2, -3, 4};
  EXPECT_EQ(Judge([](weft_beat &) {}), "ok");
  EXPECT_EQ(Judge([](weft_beat &beat) { beat.deltas = wrong; }),
            "conv: cycle 7: weight 102: expected 3, actual -3");
  EXPECT_EQ(Judge([](weft_beat &beat) { beat.keep = 0b111; }),
            "conv: cycle 7: keep flag at weight 108: expected 0, actual 1");
  EXPECT_EQ(Judge([](weft_beat &beat) { beat.empty = 0; }),
            "conv: cycle 7: empty flag at weight 104: expected 1, actual 0");
  EXPECT_EQ(Judge([](weft_beat &beat) { beat.last = false; }),
            "conv: cycle 7: last flag at weight 100: expected 1, actual 0");
  EXPECT_EQ(Judge([](weft_beat &beat) { beat.status = WEFT_STREAM_TRAILING; }),
            "conv: cycle 7: status: expected ok, actual trailing");
}

TEST(Scoreboard, AfterAnErrorOnlyTheStatusAndTheLengthCount) {
  constexpr weft_stream_status kError = WEFT_STREAM_TRUNCATED;
  EXPECT_EQ(Judge([](weft_beat &beat) { beat.keep = beat.empty = 0; }, kError), "ok");
  EXPECT_EQ(Judge([](weft_beat &beat) { beat.status = WEFT_STREAM_OK; }, kError),
            "conv: cycle 7: status: expected truncated, actual ok");
  EXPECT_EQ(Judge([](weft_beat &beat) { beat.keep = 0b111; }, kError),
            "conv: cycle 7: the stream runs on past its 8 weights");
}

}  // namespace
}  // namespace weft_test
