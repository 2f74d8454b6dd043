// All the logic after the bus buffers: a bit reader per channel, and the stages between them.
module weft_decoder
  import weft_pkg::*;
  import weft_fetch_pkg::*;
#(
  parameter  int unsigned Lanes       = 32,
  parameter  int unsigned BusBytes    = 32,
  parameter  int unsigned SubsetSize  = 8,
  parameter  int unsigned HeaderBits  = 3,
  parameter  bit          ClassOffset = 1'b1,
  localparam int unsigned Subsets     = Lanes / SubsetSize,
  localparam int unsigned WordBits    = 8 * BusBytes,
  localparam int unsigned Channels    = channels_for(ClassOffset),
  localparam int unsigned MostSlots   = slots_for(8 * Lanes, WordBits),
  localparam int unsigned LevelBits   = $clog2(MostSlots) + 1
) (
  input  logic                                        clk_i,
  input  logic                                        rst_ni,

  input  logic                                        job_valid_i,
  output logic                                        job_ready_o,
  input  job_t                                        job_i,

  // The heads of the two queues of class-offset tables, and when to drop them.
  input  widths_t                                     widths_i,
  output logic                                        widths_done_o,
  input  bases_t                                      bases_i,
  output logic                                        bases_done_o,

  // Each channel uses as many slots as its window needs.
  input  logic [Channels-1:0]                         extent_valid_i,
  output logic [Channels-1:0]                         extent_ready_o,
  input  extent_t [Channels-1:0]                      extent_i,
  input  logic [Channels-1:0][MostSlots*WordBits-1:0] words_i,
  input  logic [Channels-1:0][MostSlots-1:0]          failed_i,
  input  logic [Channels-1:0][LevelBits-1:0]          level_i,
  output logic [Channels-1:0][LevelBits-1:0]          pop_o,

  output logic                                        out_valid_o,
  input  logic                                        out_ready_i,
  output logic [8*Lanes-1:0]                          out_data_o,
  output logic [Subsets-1:0]                          out_keep_o,
  output logic [Subsets-1:0]                          out_empty_o,
  output logic                                        out_last_o,
  output stream_status_e                              out_status_o
);
  localparam int unsigned CellSize = SubsetSize < 8 ? SubsetSize : 8;

  function automatic int unsigned parts_of(int unsigned channel);
    case (channel)
      PayloadChannel: return Subsets;
      HeaderChannel:  return ClassOffset ? Subsets : 1;
      MaskChannel:    return Lanes / CellSize;
      default:        return 1;
    endcase
  endfunction

  for (genvar c = 0; c < Channels; c++) begin : g_take
    localparam int unsigned WindowBits = window_bits(c, Lanes, Subsets * HeaderBits, ClassOffset);
    localparam int unsigned Slots = slots_for(WindowBits, WordBits);
    localparam int unsigned Parts = parts_of(c);

    logic valid, ready, last;
    logic [$clog2(WindowBits+1)-1:0] bits;
    logic [Parts-1:0][$clog2(WindowBits+1)-1:0] starts;
    logic [WindowBits-1:0] window;
    stream_status_e status;
    logic [$clog2(Slots):0] pop;
    assign pop_o[c] = LevelBits'(pop);

    weft_bit_reader #(
      .WordBits  (WordBits),
      .WindowBits(WindowBits),
      .Parts     (Parts),
      .Granule   (c == PayloadChannel ? CellSize : 1),
      .Aligned   (!ClassOffset),
      // Even a lane without a code looks its class up, so that must not be x.
      .Lazy      (!ClassOffset || c != HeaderChannel)
    ) u_reader (
      .clk_i,
      .rst_ni,
      .extent_valid_i(extent_valid_i[c]),
      .extent_ready_o(extent_ready_o[c]),
      .extent_i      (extent_i[c]),
      .words_i       (words_i[c][Slots*WordBits-1:0]),
      .failed_i      (failed_i[c][Slots-1:0]),
      .level_i       (level_i[c][$clog2(Slots):0]),
      .pop_o         (pop),
      .take_valid_i  (valid),
      .take_ready_o  (ready),
      .take_bits_i   (bits),
      .take_last_i   (last),
      .take_starts_i (starts),
      .window_o      (window),
      .status_o      (status)
    );
  end

  logic unused_slots;
  assign unused_slots = ^{words_i, failed_i, level_i};

  logic plan_valid, plan_ready, mid_group;
  beat_t plan;
  weft_beat_planner #(
    .Lanes     (Lanes),
    .SubsetSize(SubsetSize)
  ) u_planner (
    .beat_valid_o(plan_valid),
    .beat_ready_i(plan_ready),
    .beat_o      (plan),
    .mid_group_o (mid_group),
    .*
  );

  logic beat_valid, beat_ready;
  beat_t beat;
  logic [Lanes-1:0] present;
  if (ClassOffset) begin : g_presence
    weft_presence_decoder #(
      .Lanes     (Lanes),
      .SubsetSize(SubsetSize),
      .HeaderBits(HeaderBits)
    ) u_presence (
      .clk_i,
      .rst_ni,
      .in_valid_i    (plan_valid),
      .in_ready_o    (plan_ready),
      .in_beat_i     (plan),
      .mid_group_i   (mid_group),
      .group_valid_o (g_take[GroupChannel].valid),
      .group_ready_i (g_take[GroupChannel].ready),
      .group_bits_o  (g_take[GroupChannel].bits),
      .group_last_o  (g_take[GroupChannel].last),
      .groups_i      (g_take[GroupChannel].window),
      .group_status_i(g_take[GroupChannel].status),
      .mask_valid_o  (g_take[MaskChannel].valid),
      .mask_ready_i  (g_take[MaskChannel].ready),
      .mask_bits_o   (g_take[MaskChannel].bits),
      .mask_starts_o (g_take[MaskChannel].starts),
      .mask_last_o   (g_take[MaskChannel].last),
      .mask_i        (g_take[MaskChannel].window),
      .mask_status_i (g_take[MaskChannel].status),
      .out_valid_o   (beat_valid),
      .out_ready_i   (beat_ready),
      .out_beat_o    (beat),
      .present_o     (present),
      .header_bits_o (g_take[HeaderChannel].bits),
      .header_starts_o(g_take[HeaderChannel].starts)
    );
    assign g_take[GroupChannel].starts = '0;
  end else begin : g_no_presence
    assign beat_valid = plan_valid;
    assign plan_ready = beat_ready;
    assign beat       = plan;
    assign present    = '0;
    assign g_take[HeaderChannel].starts = '0;
    assign g_take[HeaderChannel].bits =
        plan.coding.raw ? '0 : $clog2(Subsets * HeaderBits + 1)'(plan.subsets * HeaderBits);

    logic unused_mid_group;
    assign unused_mid_group = mid_group;
  end
  assign g_take[HeaderChannel].last = beat.last;

  weft_beat_decoder #(
    .Lanes      (Lanes),
    .SubsetSize (SubsetSize),
    .HeaderBits (HeaderBits),
    .ClassOffset(ClassOffset)
  ) u_beats (
    .in_valid_i     (beat_valid),
    .in_ready_o     (beat_ready),
    .in_beat_i      (beat),
    .present_i      (present),
    .header_valid_o (g_take[HeaderChannel].valid),
    .header_ready_i (g_take[HeaderChannel].ready),
    .headers_i      (g_take[HeaderChannel].window),
    .header_status_i(g_take[HeaderChannel].status),
    .body_valid_o   (g_take[PayloadChannel].valid),
    .body_ready_i   (g_take[PayloadChannel].ready),
    .body_bits_o    (g_take[PayloadChannel].bits),
    .body_last_o    (g_take[PayloadChannel].last),
    .body_starts_o  (g_take[PayloadChannel].starts),
    .bodies_i       (g_take[PayloadChannel].window),
    .body_status_i  (g_take[PayloadChannel].status),
    .*
  );
endmodule
