// Executes TAP, STREAM and DEPTHWISE in order. It turns decoded weights into entries for the ring:
// each filter's non-empty subsets, with the offset of the activations that they multiply.
module weft_weight_unit
  import weft_engine_pkg::*;
#(
  parameter int unsigned Subsets     = 4,  // in a beat
  parameter int unsigned KeptSubsets = 512
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,
  input  slot_t                plane_i,
  input  logic                 command_valid_i,
  output logic                 command_ready_o,
  input  logic   [63:0]        command_i,
  input  logic                 beat_valid_i,
  output logic                 beat_ready_o,
  input  subset_t[Subsets-1:0] beat_i,
  input  logic   [Subsets-1:0] beat_keep_i,
  input  logic   [Subsets-1:0] beat_empty_i,
  input  logic                 beat_last_i,
  input  logic                 room_i,  // in the ring; the whole unit waits for it
  output logic                 entry_valid_o,
  output entry_t               entry_o,
  output logic                 short_stream_o,
  output logic                 working_o,
  output logic                 idle_o
);
  localparam int unsigned QueueDepth = 8;

  logic [63:0] command;
  tap_t tap;
  stream_t stream;
  logic command_valid, is_tap, is_stream, stream_done, depthwise_done, unused_fields;

  weft_fifo #(
    .Width(64),
    .Depth(QueueDepth)
  ) u_queue (
    .clk_i,
    .rst_ni,
    .in_valid_i (command_valid_i),
    .in_ready_o (command_ready_o),
    .in_data_i  (command_i),
    .out_valid_o(command_valid),
    .out_ready_i(is_tap || stream_done || depthwise_done),
    .out_data_o (command)
  );

  // Keeps the picker's search out of the path that stalls the decoder.
  subset_t [Subsets-1:0] beat;
  logic [Subsets-1:0] beat_keep, beat_empty;
  logic beat_valid, beat_ready, beat_last;

  weft_fifo #(.Width($bits(beat) + 2 * Subsets + 1)) u_beats (
    .clk_i,
    .rst_ni,
    .in_valid_i (beat_valid_i),
    .in_ready_o (beat_ready_o),
    .in_data_i  ({beat_last_i, beat_keep_i, beat_empty_i, beat_i}),
    .out_valid_o(beat_valid),
    .out_ready_i(beat_ready),
    .out_data_o ({beat_last, beat_keep, beat_empty, beat})
  );

  logic picked_valid, stored_valid, started_q;
  pick_t picked, stored;

  assign tap           = command[31:0];
  assign stream        = command;
  assign is_tap        = command_valid && tap.opcode == OpcodeTap && !stored_valid;
  assign is_stream     = command_valid && tap.opcode == OpcodeStream;
  assign unused_fields = ^{tap.unused0, tap.unused1};
  assign idle_o        = !command_valid;
  assign working_o     = picked_valid || (stored_valid && room_i) || (beat_valid && beat_ready);

  weft_picker #(.Subsets(Subsets)) u_picker (
    .clk_i,
    .rst_ni,
    .enable_i    (is_stream && room_i),
    .command_i   (stream),
    .done_o      (stream_done),
    .short_o     (short_stream_o),
    .beat_valid_i(beat_valid),
    .beat_ready_o(beat_ready),
    .beat_i      (beat),
    .beat_keep_i (beat_keep),
    .beat_empty_i(beat_empty),
    .beat_last_i (beat_last),
    .pick_valid_o(picked_valid),
    .pick_o      (picked)
  );

  weft_depthwise_store #(.Depth(KeptSubsets)) u_store (
    .clk_i,
    .rst_ni,
    .rewind_i       (is_stream && stream.rewind && !started_q),
    .keep_i         (picked_valid && stream.keep),
    .keep_data_i    (picked.deltas),
    .advance_i      (room_i),
    .command_valid_i(command_valid && tap.opcode == OpcodeDepthwise),
    .command_i      (command),
    .done_o         (depthwise_done),
    .pick_valid_o   (stored_valid),
    .pick_o         (stored)
  );

  // A pick looks its tap up, then waits as `entry_o` until it is known whether it is the last.
  logic pick_valid, pick_valid_q, entry_held_q, replace, unused_tap;
  pick_t pick_q;
  slot_t tap_offset;

  assign pick_valid = stored_valid || (picked_valid && !stream.keep);
  assign unused_tap = ^pick_q.tap;

  weft_ram #(
    .Width($bits(slot_t)),
    .Depth(MaxTaps)
  ) u_taps (
    .clk_i,
    .write_i(is_tap),
    .waddr_i(tap.index),
    .wdata_i(tap.offset),
    .read_i (room_i && pick_valid),
    .raddr_i(stored_valid ? stored.tap : picked.tap),
    .rdata_o(tap_offset)
  );

  // A filter with nothing but empty subsets gets one of them, so that it still has a last entry.
  assign replace = pick_valid_q &&
      (pick_q.found || (pick_q.last && (!entry_held_q || entry_o.last)));
  assign entry_valid_o = room_i && entry_held_q && (replace || entry_o.last);

  always_ff @(posedge clk_i) begin
    started_q <= is_stream && !stream_done;
    if (room_i) begin
      pick_valid_q <= pick_valid;
      if (stored_valid) pick_q <= stored;
      else if (picked_valid) pick_q <= picked;

      entry_held_q <= replace || (entry_held_q && !entry_o.last);
      if (replace) begin
        entry_o.deltas <= pick_q.deltas;
        entry_o.offset <= tap_offset + pick_q.plane * plane_i;
      end
      if (pick_valid_q) entry_o.last <= pick_q.last;
    end
    if (!rst_ni) begin
      pick_valid_q <= 1'b0;
      entry_held_q <= 1'b0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      OnePickAtATime : assert (!(picked_valid && stored_valid));
    end
  end
endmodule
