// Cuts the timing path of a ready signal without adding latency: an item passes straight through,
// and waits here if it is not taken.
module weft_skid_buffer #(
  parameter int unsigned Width = 32
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             in_valid_i,
  output logic             in_ready_o,  // a register
  input  logic [Width-1:0] in_data_i,
  output logic             out_valid_o,
  input  logic             out_ready_i,
  output logic [Width-1:0] out_data_o
);
  logic [Width-1:0] waiting_q;

  assign out_valid_o = in_valid_i || !in_ready_o;
  assign out_data_o  = in_ready_o ? in_data_i : waiting_q;

  always_ff @(posedge clk_i) begin
    if (in_valid_i && in_ready_o) waiting_q <= in_data_i;
    in_ready_o <= !rst_ni || !out_valid_o || out_ready_i;
  end
endmodule
