// The convolution engine: everything between the bus port and the fetch core (docs/accelerator.md).
// It runs one job from reset, and `job_i` holds meanwhile.
module weft_engine
  import weft_engine_pkg::*;
#(
  parameter int unsigned Lanes       = 32,
  parameter int unsigned BusBytes    = 32,
  parameter int unsigned Pixels      = 32,
  parameter int unsigned BufferSlots = 8192,
  parameter int unsigned RingSubsets = 1024,
  parameter int unsigned TilePixels  = 512
) (
  input  logic                        clk_i,
  input  logic                        rst_ni,
  input  job_t                        job_i,
  output logic                        finished_o,
  output logic                        working_o,
  output logic                        mac_cycle_o,
  output logic                        bad_command_o,

  input  logic                        load_word_valid_i,
  output logic                        load_word_ready_o,
  input  logic [31:0]                 load_word_i,
  input  logic                        compute_word_valid_i,
  output logic                        compute_word_ready_o,
  input  logic [31:0]                 compute_word_i,

  output logic                        descriptor_valid_o,
  input  logic                        descriptor_ready_i,
  output weft_pkg::descriptor_t       descriptor_o,
  input  logic                        beat_valid_i,
  output logic                        beat_ready_o,
  input  logic [8*Lanes-1:0]          beat_i,
  input  logic [Lanes/SubsetSize-1:0] beat_keep_i,
  input  logic [Lanes/SubsetSize-1:0] beat_empty_i,
  input  logic                        beat_last_i,

  output logic                        ar_valid_o,
  input  logic                        ar_ready_i,
  output weft_pkg::axi_addr_t         ar_o,
  input  logic                        r_valid_i,
  output logic                        r_ready_o,
  input  logic [8*BusBytes-1:0]       r_data_i,
  output logic                        write_valid_o,
  input  logic                        write_ready_i,
  output logic [31:0]                 write_address_o,
  output logic [8*BusBytes-1:0]       write_data_o,
  output logic [BusBytes-1:0]         write_strobes_o
);
  localparam int unsigned ByteBits = $clog2(BusBytes);
  localparam int unsigned DrainLanes = Pixels / DrainCycles;

  logic [4:0] idle;
  logic [2:0] bad_command;
  logic unused_job;

  assign finished_o    = &idle;
  assign bad_command_o = |bad_command;
  assign unused_job    = ^{job_i.unused, job_i.load_list, job_i.load_words, job_i.compute_list,
                           job_i.compute_words};

  // Tiles that the loader has published and the sequencer has not yet retired.
  logic [1:0] tiles_q;
  logic publish, retire;

  always_ff @(posedge clk_i) tiles_q <= rst_ni ? tiles_q + 2'(publish) - 2'(retire) : '0;

  // Activations.
  logic piece_valid, piece_fill, step_valid, step_last;
  logic [ByteBits-1:0] piece_source;
  logic [ByteBits:0] piece_bytes;
  logic [2:0] piece_first_byte;
  slot_t piece_slot, step_slot;
  subset_t banks[Pixels];

  weft_loader #(.BusBytes(BusBytes)) u_loader (
    .clk_i,
    .rst_ni,
    .column_step_i     (job_i.in_column_step),
    .row_step_i        (job_i.in_row_step),
    .pitch_i           (job_i.pitch),
    .plane_i           (job_i.plane),
    .word_valid_i      (load_word_valid_i),
    .word_ready_o      (load_word_ready_o),
    .word_i            (load_word_i),
    .buffer_free_i     (tiles_q <= 2'(job_i.double_buffered)),
    .publish_o         (publish),
    .ar_valid_o,
    .ar_ready_i,
    .ar_o,
    .r_valid_i,
    .r_ready_o,
    .piece_valid_o     (piece_valid),
    .piece_fill_o      (piece_fill),
    .piece_source_o    (piece_source),
    .piece_bytes_o     (piece_bytes),
    .piece_slot_o      (piece_slot),
    .piece_first_byte_o(piece_first_byte),
    .bad_command_o     (bad_command[0]),
    .idle_o            (idle[0])
  );

  weft_activation_buffer #(
    .BusBytes(BusBytes),
    .Pixels  (Pixels),
    .Slots   (BufferSlots)
  ) u_activations (
    .clk_i,
    .plane_i           (job_i.plane),
    .is_signed_i       (job_i.is_signed),
    .zero_point_i      (job_i.in_zero_point),
    .piece_valid_i     (piece_valid),
    .piece_fill_i      (piece_fill),
    .piece_word_i      (r_data_i),
    .piece_source_i    (piece_source),
    .piece_bytes_i     (piece_bytes),
    .piece_slot_i      (piece_slot),
    .piece_first_byte_i(piece_first_byte),
    .read_i            (step_valid),
    .read_slot_i       (step_slot),
    .banks_o           (banks)
  );

  // Commands and weights.
  logic weights_valid, weights_ready, compute_valid, compute_ready, filter_valid, filter_ready;
  logic ring_room, entry_valid, weights_working, store_valid, store_ready;
  logic [63:0] weights;
  compute_t compute;
  filter_t filter;
  entry_t entry;
  store_t store;
  operands_t step_operands;
  block_t block;

  weft_dispatcher #(.GroupFilters(BusBytes)) u_dispatcher (
    .clk_i,
    .rst_ni,
    .word_valid_i   (compute_word_valid_i),
    .word_ready_o   (compute_word_ready_o),
    .word_i         (compute_word_i),
    .weights_valid_o(weights_valid),
    .weights_ready_i(weights_ready),
    .weights_o      (weights),
    .descriptor_valid_o,
    .descriptor_ready_i,
    .descriptor_o,
    .compute_valid_o(compute_valid),
    .compute_ready_i(compute_ready),
    .compute_o      (compute),
    .filter_valid_o (filter_valid),
    .filter_ready_i (filter_ready),
    .filter_o       (filter),
    .bad_command_o  (bad_command[1]),
    .idle_o         (idle[1])
  );

  weft_weight_unit #(
    .Subsets    (Lanes / SubsetSize),
    .KeptSubsets(MaxTaps * BusBytes / SubsetSize)
  ) u_weights (
    .clk_i,
    .rst_ni,
    .plane_i        (job_i.plane),
    .command_valid_i(weights_valid),
    .command_ready_o(weights_ready),
    .command_i      (weights),
    .beat_valid_i,
    .beat_ready_o,
    .beat_i,
    .beat_keep_i,
    .beat_empty_i,
    .beat_last_i,
    .room_i         (ring_room),
    .entry_valid_o  (entry_valid),
    .entry_o        (entry),
    .short_stream_o (bad_command[2]),
    .working_o      (weights_working),
    .idle_o         (idle[2])
  );

  weft_sequencer #(
    .Pixels      (Pixels),
    .GroupFilters(BusBytes),
    .RingSubsets (RingSubsets)
  ) u_sequencer (
    .clk_i,
    .rst_ni,
    .command_valid_i(compute_valid),
    .command_ready_o(compute_ready),
    .command_i      (compute),
    .filter_valid_i (filter_valid),
    .filter_ready_o (filter_ready),
    .filter_i       (filter),
    .room_o         (ring_room),
    .entry_valid_i  (entry_valid),
    .entry_i        (entry),
    .tile_ready_i   (tiles_q != '0),
    .retire_o       (retire),
    .store_valid_o  (store_valid),
    .store_ready_i  (store_ready),
    .store_o        (store),
    .step_valid_o   (step_valid),
    .step_slot_o    (step_slot),
    .step_operands_o(step_operands),
    .step_last_o    (step_last),
    .block_o        (block),
    .idle_o         (idle[3])
  );

  assign mac_cycle_o = step_valid;
  assign working_o   = step_valid || piece_valid || weights_working;

  // The datapath.
  logic finishing, totals_valid, results_valid;
  logic [Pixels-1:0][31:0] sums;
  logic [31:0] excess;
  logic [DrainLanes-1:0][31:0] totals;
  logic [DrainLanes-1:0][7:0] results;
  logic [30:0] mantissa;
  logic [5:0] shift;
  place_t totals_place, results_place;

  weft_mac_array #(.Pixels(Pixels)) u_macs (
    .clk_i,
    .rst_ni,
    .zero_point_i   (job_i.in_zero_point),
    .step_valid_i   (step_valid),
    .step_bank_i    (step_slot[$clog2(Pixels)-1:0]),
    .step_operands_i(step_operands),
    .step_last_i    (step_last),
    .banks_i        (banks),
    .finishing_o    (finishing),
    .sums_o         (sums),
    .excess_o       (excess)
  );

  weft_drain #(
    .Pixels      (Pixels),
    .GroupFilters(BusBytes)
  ) u_drain (
    .clk_i,
    .rst_ni,
    .start_i   (finishing),
    .block_i   (block),
    .sums_i    (sums),
    .excess_i  (excess),
    .valid_o   (totals_valid),
    .totals_o  (totals),
    .mantissa_o(mantissa),
    .shift_o   (shift),
    .place_o   (totals_place)
  );

  weft_requantiser #(.Lanes(DrainLanes)) u_requantiser (
    .clk_i,
    .rst_ni,
    .rounding_i  (job_i.rounding),
    .is_signed_i (job_i.is_signed),
    .zero_point_i(job_i.out_zero_point),
    .min_i       (job_i.out_min),
    .max_i       (job_i.out_max),
    .valid_i     (totals_valid),
    .sums_i      (totals),
    .mantissa_i  (mantissa),
    .shift_i     (shift),
    .place_i     (totals_place),
    .valid_o     (results_valid),
    .bytes_o     (results),
    .place_o     (results_place)
  );

  weft_writer #(
    .BusBytes  (BusBytes),
    .Lanes     (DrainLanes),
    .TilePixels(TilePixels)
  ) u_writer (
    .clk_i,
    .rst_ni,
    .column_step_i  (job_i.out_column_step),
    .row_step_i     (job_i.out_row_step),
    .pitch_i        (job_i.pitch),
    .store_valid_i  (store_valid),
    .store_ready_o  (store_ready),
    .store_i        (store),
    .results_valid_i(results_valid),
    .results_i      (results),
    .place_i        (results_place),
    .write_valid_o,
    .write_ready_i,
    .write_address_o,
    .write_data_o,
    .write_strobes_o,
    .idle_o         (idle[4])
  );

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      TilesWithinBuffers : assert (tiles_q <= 2'(job_i.double_buffered) + 1'b1);
    end
  end
endmodule
