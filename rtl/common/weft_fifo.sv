// A short queue in flip-flops. An entry appears one cycle after it is written, and neither side's
// handshake depends on the other's in the same cycle.
module weft_fifo #(
  parameter int unsigned Width = 32,
  parameter int unsigned Depth = 2    // a power of two, 2 or more
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             in_valid_i,
  output logic             in_ready_o,
  input  logic [Width-1:0] in_data_i,
  output logic             out_valid_o,
  input  logic             out_ready_i,
  output logic [Width-1:0] out_data_o
);
  localparam int unsigned AddrBits = $clog2(Depth);
  typedef logic [AddrBits:0] count_t;

  logic [Width-1:0] entries_q[Depth];
  count_t written_q, read_q, level;

  assign level       = written_q - read_q;
  assign in_ready_o  = level != count_t'(Depth);
  assign out_valid_o = level != '0;
  assign out_data_o  = entries_q[read_q[AddrBits-1:0]];

  always_ff @(posedge clk_i) begin
    if (in_valid_i && in_ready_o) begin
      entries_q[written_q[AddrBits-1:0]] <= in_data_i;
      written_q <= written_q + 1'b1;
    end
    if (out_valid_o && out_ready_i) read_q <= read_q + 1'b1;
    if (!rst_ni) begin
      written_q <= '0;
      read_q    <= '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      LevelWithinDepth : assert (level <= count_t'(Depth));
    end
  end
endmodule
