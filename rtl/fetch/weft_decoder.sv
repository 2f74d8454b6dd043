// All the logic after the bus buffers: a bit reader per channel, and the scheme's decoder.
// docs/fetch-unit.md describes the ports.
module weft_decoder
  import weft_pkg::*;
  import weft_fetch_pkg::*;
#(
  parameter  int unsigned Lanes        = 32,
  parameter  int unsigned BusBytes     = 32,
  parameter  int unsigned SubsetSize   = 8,
  parameter  int unsigned HeaderBits   = 3,
  localparam int unsigned Subsets      = Lanes / SubsetSize,
  localparam int unsigned WordBits     = 8 * BusBytes,
  localparam int unsigned HeaderSlots  = slots_for(Subsets * HeaderBits, WordBits),
  localparam int unsigned PayloadSlots = slots_for(8 * Lanes, WordBits)
) (
  input  logic                             clk_i,
  input  logic                             rst_ni,

  input  logic                             job_valid_i,
  output logic                             job_ready_o,
  input  job_t                             job_i,

  input  logic                             header_extent_valid_i,
  output logic                             header_extent_ready_o,
  input  extent_t                          header_extent_i,
  input  logic [HeaderSlots*WordBits-1:0]  header_words_i,
  input  logic [HeaderSlots-1:0]           header_failed_i,
  input  logic [$clog2(HeaderSlots):0]     header_level_i,
  output logic [$clog2(HeaderSlots):0]     header_pop_o,

  input  logic                             payload_extent_valid_i,
  output logic                             payload_extent_ready_o,
  input  extent_t                          payload_extent_i,
  input  logic [PayloadSlots*WordBits-1:0] payload_words_i,
  input  logic [PayloadSlots-1:0]          payload_failed_i,
  input  logic [$clog2(PayloadSlots):0]    payload_level_i,
  output logic [$clog2(PayloadSlots):0]    payload_pop_o,

  output logic                             out_valid_o,
  input  logic                             out_ready_i,
  output logic [8*Lanes-1:0]               out_data_o,
  output logic [Subsets-1:0]               out_keep_o,
  output logic [Subsets-1:0]               out_empty_o,
  output logic                             out_last_o,
  output stream_status_e                   out_status_o
);
  logic header_valid, header_ready, header_last;
  logic [$clog2(Subsets*HeaderBits+1)-1:0] header_bits;
  logic [Subsets*HeaderBits-1:0] headers;
  stream_status_e header_status;

  weft_bit_reader #(
    .WordBits  (WordBits),
    .WindowBits(Subsets * HeaderBits),
    .Granule   (1)
  ) u_header_reader (
    .clk_i,
    .rst_ni,
    .extent_valid_i(header_extent_valid_i),
    .extent_ready_o(header_extent_ready_o),
    .extent_i      (header_extent_i),
    .words_i       (header_words_i),
    .failed_i      (header_failed_i),
    .level_i       (header_level_i),
    .pop_o         (header_pop_o),
    .take_valid_i  (header_valid),
    .take_ready_o  (header_ready),
    .take_bits_i   (header_bits),
    .take_last_i   (header_last),
    .window_o      (headers),
    .status_o      (header_status)
  );

  logic body_valid, body_ready, body_last;
  logic [$clog2(8*Lanes+1)-1:0] body_bits;
  logic [8*Lanes-1:0] bodies;
  stream_status_e body_status;

  weft_bit_reader #(
    .WordBits  (WordBits),
    .WindowBits(8 * Lanes),
    .Granule   (SubsetSize < 8 ? SubsetSize : 8)
  ) u_payload_reader (
    .clk_i,
    .rst_ni,
    .extent_valid_i(payload_extent_valid_i),
    .extent_ready_o(payload_extent_ready_o),
    .extent_i      (payload_extent_i),
    .words_i       (payload_words_i),
    .failed_i      (payload_failed_i),
    .level_i       (payload_level_i),
    .pop_o         (payload_pop_o),
    .take_valid_i  (body_valid),
    .take_ready_o  (body_ready),
    .take_bits_i   (body_bits),
    .take_last_i   (body_last),
    .window_o      (bodies),
    .status_o      (body_status)
  );

  weft_header_body_decoder #(
    .Lanes     (Lanes),
    .SubsetSize(SubsetSize),
    .HeaderBits(HeaderBits)
  ) u_header_body (
    .header_valid_o (header_valid),
    .header_ready_i (header_ready),
    .header_bits_o  (header_bits),
    .header_last_o  (header_last),
    .headers_i      (headers),
    .header_status_i(header_status),
    .body_valid_o   (body_valid),
    .body_ready_i   (body_ready),
    .body_bits_o    (body_bits),
    .body_last_o    (body_last),
    .bodies_i       (bodies),
    .body_status_i  (body_status),
    .*
  );
endmodule
