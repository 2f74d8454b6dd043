// Executes STREAM: picks the non-empty subsets out of the decoded beats, one a cycle, and tells
// where each lies in its filter. Empty subsets pass as fast as they are decoded. With `keep` it
// picks every subset.
module weft_picker
  import weft_engine_pkg::*;
#(
  parameter int unsigned Subsets = 4  // in a beat
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,
  input  logic                 enable_i,  // there is a command, and room for a pick
  input  stream_t              command_i,
  output logic                 done_o,
  output logic                 short_o,   // the stream ended before the command
  input  logic                 beat_valid_i,
  output logic                 beat_ready_o,
  input  subset_t[Subsets-1:0] beat_i,
  input  logic   [Subsets-1:0] beat_keep_i,
  input  logic   [Subsets-1:0] beat_empty_i,
  input  logic                 beat_last_i,
  output logic                 pick_valid_o,
  output pick_t                pick_o
);
  typedef logic [$clog2(Subsets):0] count_t;
  typedef logic [Subsets-1:0] mask_t;
  typedef enum logic [1:0] {
    Skip,
    Pick,
    Drop
  } phase_e;

  phase_e phase_q;
  count_t lane_q;  // subsets of the beat that are dealt with
  slot_t subset_q;  // and of the tap, or of those to skip
  logic [7:0] tap_q;
  logic [31:0] filter_q;

  slot_t left;
  count_t window, first, advance;
  mask_t in_window, wanted;
  logic step, run_ends, filter_ends, picking_ends, unused_fields;

  // A step looks no further than the end of the beat or the tap.
  always_comb begin
    left   = (phase_q == Skip ? slot_t'(command_i.skip) : command_i.subsets) - subset_q;
    window = count_t'(Subsets) - lane_q;
    if (phase_q != Drop && left < slot_t'(window)) window = count_t'(left);
    in_window = ~(mask_t'('1) << window);
    wanted    = (command_i.keep ? '1 : ~beat_empty_i >> lane_q) & in_window;
    if (phase_q != Pick) wanted = '0;
    first = '0;
    for (int i = Subsets - 1; i >= 0; i--) begin
      if (wanted[i]) first = count_t'(i);
    end
    advance = (wanted & (wanted - 1'b1)) != '0 ? first + 1'b1 : window;
  end

  assign step         = enable_i && beat_valid_i;
  assign run_ends     = slot_t'(advance) == left;
  assign filter_ends  = phase_q == Pick && run_ends && tap_q + 1'b1 == command_i.taps;
  assign picking_ends = phase_q == Drop || (filter_ends && filter_q + 1'b1 == command_i.filters);

  assign beat_ready_o = enable_i && lane_q + advance == count_t'(Subsets);
  assign done_o       = beat_valid_i && beat_ready_o && beat_last_i && picking_ends;

  // A stream may end with its last beat, or within it.
  assign short_o = (beat_valid_i && beat_ready_o && beat_last_i && !picking_ends) ||
      (step && phase_q != Drop && (~beat_keep_i >> lane_q & in_window) != '0);

  assign pick_valid_o = step && (wanted != '0 || filter_ends);
  assign pick_o = '{
          deltas: beat_i[32'(count_t'(lane_q + first))%Subsets],
          plane: subset_q + slot_t'(first),
          tap: tap_q[6:0],
          found: wanted != '0,
          last: filter_ends
      };
  assign unused_fields = ^{command_i.opcode, command_i.rewind, command_i.unused};

  always_ff @(posedge clk_i) begin
    if (step) begin
      lane_q   <= beat_ready_o ? '0 : lane_q + advance;
      subset_q <= run_ends ? '0 : subset_q + slot_t'(advance);
      if (phase_q == Pick && run_ends) tap_q <= filter_ends ? '0 : tap_q + 1'b1;
      if (filter_ends) filter_q <= filter_q + 1'b1;
      if (picking_ends) phase_q <= Drop;
      else if (run_ends) phase_q <= Pick;
    end
    if (!rst_ni || done_o) begin
      phase_q  <= Skip;
      lane_q   <= '0;
      subset_q <= '0;
      tap_q    <= '0;
      filter_q <= '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      LaneWithinBeat : assert (lane_q < count_t'(Subsets));
    end
  end
endmodule
