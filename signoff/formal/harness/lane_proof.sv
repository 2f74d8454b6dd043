// A subset's lanes give the deltas and the flag of the specification, under every scheme and table.
// They get the inputs that decoder_proof asserts, and junk wherever it asserts nothing.
module lane_proof
  import weft_fetch_pkg::*;
#(
  parameter int unsigned M = 8
) (
  input logic               clk_i,
  input logic               rst_ni,
  input logic               enable_i,
  input coding_t            coding_i,
  input format_pkg::table_t table_i,
  input logic               kept_i,
  input logic               group_bit_i,
  input logic [M-1:0]       mask_i,
  input logic [2:0]         header_i,
  input logic [4*M-1:0]     classes_i,
  input logic [8*M-1:0]     payload_i,
  input logic [M-1:0][8:0]  junk_i
);
  logic [3:0] planes_o;
  logic [M-1:0] coded_o, present;
  logic [M-1:0][3:0] class_o, classes;
  logic [M-1:0][2:0] width_o, widths;
  logic [M-1:0][7:0] deltas_o, deltas, expected_q;
  logic empty, loaded_q, classed_q, raw_q;
  bases_t bases;

  subset_spec #(.M(M)) spec (.mask_taken_o(), .classes_taken_o(), .payload_taken_o(), .*);

  always_comb begin
    for (int unsigned k = 0; k < 16; k++) bases[k] = table_i[k].base;
    for (int unsigned i = 0; i < M; i++) begin
      present[i] = coding_i.classed ? coded_o[i] : junk_i[i][0];
      widths[i]  = coding_i.classed ? width_o[i] : junk_i[i][3:1];
      classes[i] = coded_o[i] ? class_o[i] : junk_i[i][7:4];
    end
  end

  weft_subset_unpacker #(.SubsetSize(M)) dut (
    .clk_i,
    .enable_i,
    .body_i   (payload_i),
    .raw_i    (coding_i.raw),
    .planes_i (coding_i.classed ? junk_i[0][8:5] : planes_o),
    .classed_i(coding_i.classed),
    .present_i(present),
    .classes_i(classes),
    .widths_i (widths),
    .bases_i  (bases),
    .deltas_o (deltas),
    .empty_o  (empty)
  );

  always_ff @(posedge clk_i) begin
    loaded_q <= rst_ni && (loaded_q || enable_i);
    if (enable_i) {expected_q, classed_q, raw_q} <= {deltas_o, coding_i.classed, coding_i.raw};
  end

  always_ff @(posedge clk_i) begin
    OneScheme : assume (!(coding_i.raw && coding_i.classed));
    if (rst_ni && loaded_q) begin
      EmptyFlag : assert (empty == (deltas == '0));

      Raw : cover (raw_q && deltas[M-1] == 8'h80);
      HeaderBody : cover (!raw_q && !classed_q && deltas[M-1] == 8'h80);
      ClassOffset : cover (classed_q && deltas[M-1] == 8'h80 && deltas[0] == 8'h7f);
      EmptyClassOffset : cover (classed_q && empty);
    end
  end

  for (genvar i = 0; i < M; i++) begin : each_lane
    always_ff @(posedge clk_i) begin
      if (rst_ni && loaded_q) DeltaMatches : assert (deltas[i] == expected_q[i]);
    end
  end
endmodule
