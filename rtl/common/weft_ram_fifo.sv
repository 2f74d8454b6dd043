// A long queue in a RAM, with the ports of weft_fifo. An entry appears two cycles after it is
// written. The RAM's output holds one entry more than Depth.
module weft_ram_fifo #(
  parameter int unsigned Width = 32,
  parameter int unsigned Depth = 16   // a power of two, 2 or more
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

  count_t written_q, read_q, level;
  logic write, read;

  assign level      = written_q - read_q;
  assign in_ready_o = level != count_t'(Depth);
  assign write      = in_valid_i && in_ready_o;
  assign read       = level != '0 && (!out_valid_o || out_ready_i);

  weft_ram #(
    .Width(Width),
    .Depth(Depth)
  ) u_ram (
    .clk_i,
    .write_i(write),
    .waddr_i(written_q[AddrBits-1:0]),
    .wdata_i(in_data_i),
    .read_i (read),
    .raddr_i(read_q[AddrBits-1:0]),
    .rdata_o(out_data_o)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      written_q   <= '0;
      read_q      <= '0;
      out_valid_o <= 1'b0;
    end else begin
      if (write) written_q <= written_q + 1'b1;
      if (read) read_q <= read_q + 1'b1;
      out_valid_o <= read || (out_valid_o && !out_ready_i);
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      LevelWithinDepth : assert (level <= count_t'(Depth));
    end
  end
endmodule
