// Stands in for weft_fetch_core, so that a user's `decoder` (docs/verify-your-decoder.md) runs
// under the fetch unit's bench. It only adapts ports: a beat is one subset, and a byte an AXI read.
module weft_fetch_core
  import weft_pkg::*;
#(
  parameter int unsigned Lanes       = 8,
  parameter int unsigned BusBytes    = 8,
  parameter int unsigned SubsetSize  = 8,
  parameter int unsigned HeaderBits  = 3,
  parameter bit          ClassOffset = 1'b0
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,

  input  logic                  desc_valid_i,
  output logic                  desc_ready_o,
  input  descriptor_t           desc_i,

  output logic                  ar_valid_o,
  input  logic                  ar_ready_i,
  output axi_addr_t             ar_o,
  input  logic                  r_valid_i,
  input  axi_id_t               r_id_i,
  input  logic [8*BusBytes-1:0] r_data_i,
  input  logic [1:0]            r_resp_i,

  output logic                  out_valid_o,
  input  logic                  out_ready_i,
  output logic [8*Lanes-1:0]    out_data_o,
  output logic                  out_keep_o,
  output logic                  out_empty_o,
  output logic                  out_last_o,
  output stream_status_e        out_status_o,

  output logic                  busy_o,
  input  logic                  clear_counters_i,
  output fetch_counters_t       counters_o
);
  if (Lanes != SubsetSize) begin : g_check
    $error("a decoder gives one subset a beat, so Lanes must equal SubsetSize");
  end

  logic [32*DescriptorWords-1:0] words_q;
  logic [5:0] words_left_q;
  logic word_ready, mem_valid, reading_q, subset_valid, subset_ready, subset_empty, done;
  logic [31:0] mem_addr;
  logic [127:0] subset;
  logic [7:0] status;

  decoder u_decoder (
    .clk_i,
    .rst_ni,
    .desc_valid_i(words_left_q != '0),
    .desc_ready_o(word_ready),
    .desc_i      (words_q[31:0]),
    .mem_valid_o (mem_valid),
    .mem_ready_i (r_valid_i),
    .mem_addr_o  (mem_addr),
    .mem_data_i  (r_data_i[8*(mem_addr%BusBytes)+:8]),
    .mem_error_i (axi_failed(r_resp_i)),
    .out_valid_o (subset_valid),
    .out_ready_i (subset_ready),
    .out_deltas_o(subset),
    .out_empty_o (subset_empty),
    .done_o      (done),
    .status_o    (status)
  );

  assign desc_ready_o = !busy_o;
  assign ar_valid_o   = mem_valid && !reading_q;
  assign ar_o = '{'0, mem_addr / BusBytes * BusBytes, '0, 3'($clog2(BusBytes)), AxiBurstIncr};

  // A subset is held until the next one or the status shows whether it is the last.
  assign out_valid_o  = out_last_o || (out_keep_o && subset_valid);
  assign subset_ready = !out_keep_o || out_ready_i;

  always_ff @(posedge clk_i) begin
    if (words_left_q != '0 && word_ready) begin
      {words_q, words_left_q} <= {words_q >> 32, words_left_q - 6'd1};
    end
    if (desc_valid_i && desc_ready_o) begin
      words_q      <= desc_i;
      words_left_q <= 6'd2 + 6'(desc_i.format.parameter_count) + 6'd2 * desc_i.format.region_count;
      busy_o       <= 1'b1;
    end
    if (ar_valid_o && ar_ready_i) reading_q <= 1'b1;
    if (r_valid_i) reading_q <= 1'b0;
    if (subset_valid && subset_ready) begin
      {out_keep_o, out_empty_o, out_data_o} <= {1'b1, subset_empty, subset[8*Lanes-1:0]};
    end
    if (done) {out_last_o, out_status_o} <= {1'b1, status[2:0]};
    if (!rst_ni || (out_last_o && out_ready_i)) {busy_o, out_keep_o, out_last_o} <= '0;
    if (!rst_ni) {words_left_q, reading_q} <= '0;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni || clear_counters_i) counters_o <= '0;
    else if (busy_o) begin
      counters_o <= '{counters_o.bytes + (r_valid_i ? BusBytes : 0), counters_o.cycles + 1,
                      counters_o.input_stalls + 32'(!out_valid_o),
                      counters_o.output_stalls + 32'(out_valid_o && !out_ready_i)};
    end
  end
endmodule
