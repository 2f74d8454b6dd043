// Bins for the weight unit: kinds of command, and the empty subsets that it skips.
module weft_weight_bins
  import weft_engine_pkg::*;
#(
  parameter int unsigned Subsets = 4
) (
  input logic clk_i, rst_ni, is_tap, is_stream, stream_done, depthwise_done, room_i,
  input logic beat_valid, beat_ready, picked_valid, stored_valid, entry_valid_o,
  input logic [Subsets-1:0] beat_empty,
  input logic keep, rewind,
  input logic [1:0] skip,
  input logic [6:0] tap_index,
  input pick_t picked, stored,
  input entry_t entry_o
);
  logic starts_filter_q;

  always_ff @(posedge clk_i) begin
    if (entry_valid_o || !rst_ni) starts_filter_q <= entry_o.last || !rst_ni;
    if (rst_ni) begin
      WeightsTapBeyond64 : cover (is_tap && tap_index >= 64);
      WeightsStreamed : cover (stream_done && !keep);
      WeightsKeptFromStart : cover (stream_done && keep && rewind);
      WeightsKeptAfterOthers : cover (stream_done && keep && !rewind);
      WeightsDepthwise : cover (depthwise_done);
      WeightsDepthwiseZero : cover (stored_valid && !stored.found);
      WeightsWaitForRing : cover (is_stream && !room_i);
      WeightsWaitForDecoder : cover (is_stream && room_i && !beat_valid);
      WeightsEndOnEmptySubset : cover (picked_valid && picked.last && !picked.found);
      if (entry_valid_o && starts_filter_q && entry_o.last) begin
        WeightsFilterAllZero : cover (entry_o.deltas == '0);
        WeightsFilterOfOneSubset : cover (entry_o.deltas != '0);
      end
    end
  end

  for (genvar subsets = 0; subsets < 4; subsets++) begin : g_skip
    always_ff @(posedge clk_i) begin
      WeightsSkipToSlice : cover (rst_ni && stream_done && skip == subsets);
    end
  end

  for (genvar empty = 0; empty <= Subsets; empty++) begin : g_empty
    always_ff @(posedge clk_i) begin
      WeightsEmptyInBeat :
      cover (rst_ni && beat_valid && beat_ready && $countones(beat_empty) == empty);
    end
  end
endmodule

bind weft_weight_unit weft_weight_bins #(.Subsets(Subsets)) u_bins (
  .keep     (stream.keep),
  .rewind   (stream.rewind),
  .skip     (stream.skip),
  .tap_index(tap.index),
  .*
);
