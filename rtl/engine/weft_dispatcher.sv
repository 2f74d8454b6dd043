// Cuts the compute list into records, and hands each to the block that executes it.
module weft_dispatcher
  import weft_engine_pkg::*;
#(
  parameter int unsigned GroupFilters = 32
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
  input  logic                  word_valid_i,
  output logic                  word_ready_o,
  input  logic [31:0]           word_i,
  output logic                  weights_valid_o,  // TAP, STREAM or DEPTHWISE
  input  logic                  weights_ready_i,
  output logic [63:0]           weights_o,
  output logic                  descriptor_valid_o,
  input  logic                  descriptor_ready_i,
  output weft_pkg::descriptor_t descriptor_o,
  output logic                  compute_valid_o,
  input  logic                  compute_ready_i,
  output compute_t              compute_o,
  output logic                  filter_valid_o,
  input  logic                  filter_ready_i,
  output filter_t               filter_o,
  output logic                  bad_command_o,
  output logic                  idle_o
);
  typedef enum logic [1:0] {
    Command,
    Descriptor,
    Filter
  } record_e;

  record_e reading_q;
  logic [2:0][31:0] words_q;  // a command or a filter record
  logic full_q, holds_filter_q;
  logic [1:0] index_q, length;
  logic [7:0] filters_left_q;
  logic [2:0] arriving, opcode;
  logic record_ready, descriptor_word_ready, descriptor_ends, compute_legal;

  weft_descriptor_loader u_descriptor (
    .clk_i,
    .rst_ni,
    .word_valid_i(word_valid_i && reading_q == Descriptor),
    .word_ready_o(descriptor_word_ready),
    .word_i,
    .word_last_o (descriptor_ends),
    .desc_valid_o(descriptor_valid_o),
    .desc_ready_i(descriptor_ready_i),
    .desc_o      (descriptor_o)
  );

  assign opcode   = words_q[0][2:0];
  assign arriving = index_q == '0 ? word_i[2:0] : opcode;

  always_comb begin
    if (reading_q == Filter) length = 2'($bits(filter_t) / 32);
    else if (arriving == OpcodeCompute) length = 2'($bits(compute_t) / 32);
    else if (arriving inside {OpcodeStream, OpcodeDepthwise}) length = 2'($bits(stream_t) / 32);
    else length = 2'($bits(tap_t) / 32);
  end

  assign weights_o = words_q[1:0];
  assign compute_o = words_q;
  assign filter_o  = words_q;

  assign compute_legal = compute_o.filters inside {[1 : 8'(GroupFilters)]} &&
      compute_o.blocks != 0 && compute_o.rows != 0 && compute_o.columns != 0;

  assign filter_valid_o = full_q && holds_filter_q;
  assign weights_valid_o = full_q && !holds_filter_q &&
      opcode inside {OpcodeTap, OpcodeStream, OpcodeDepthwise};
  assign compute_valid_o = full_q && !holds_filter_q && opcode == OpcodeCompute && compute_legal;
  assign bad_command_o = full_q && !filter_valid_o && !weights_valid_o && !compute_valid_o;

  assign record_ready = !full_q || (weights_valid_o && weights_ready_i) ||
      (compute_valid_o && compute_ready_i) || (filter_valid_o && filter_ready_i);
  assign word_ready_o = reading_q == Descriptor ? descriptor_word_ready : record_ready;
  assign idle_o = !full_q && index_q == '0 && reading_q == Command;

  always_ff @(posedge clk_i) begin
    if (record_ready) full_q <= 1'b0;
    if (word_valid_i && word_ready_o && reading_q == Descriptor) begin
      if (descriptor_ends) reading_q <= Command;
    end else if (word_valid_i && word_ready_o) begin
      words_q[index_q] <= word_i;
      index_q <= index_q + 1'b1;
      if (index_q + 1'b1 == length) begin
        index_q        <= '0;
        full_q         <= 1'b1;
        holds_filter_q <= reading_q == Filter;
        filters_left_q <= reading_q == Filter ? filters_left_q - 1'b1 : compute_o.filters;
        if (reading_q == Filter) reading_q <= filters_left_q == 1 ? Command : Filter;
        else if (arriving == OpcodeStream) reading_q <= Descriptor;
        else if (arriving == OpcodeCompute) reading_q <= Filter;
      end
    end
    if (!rst_ni) begin
      reading_q <= Command;
      full_q    <= 1'b0;
      index_q   <= '0;
    end
  end
endmodule
