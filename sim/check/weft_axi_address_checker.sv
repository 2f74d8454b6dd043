// The rules of the AXI4 AR and AW channels.
module weft_axi_address_checker
  import weft_pkg::*;
#(
  parameter int unsigned BusBytes = 32
) (
  input logic      clk_i,
  input logic      rst_ni,
  input logic      valid_i,
  input logic      ready_i,
  input axi_addr_t burst_i
);
  localparam logic [1:0] Fixed = 2'b00, Wrap = 2'b10, Reserved = 2'b11;

  weft_handshake_checker #(.Width($bits(axi_addr_t))) u_handshake (.data_i(burst_i), .*);

  always_ff @(posedge clk_i) begin
    if (rst_ni && valid_i) begin
      automatic int unsigned beat_bytes = 1 << burst_i.size;
      automatic int unsigned beats = 32'(burst_i.len) + 1;
      automatic int unsigned aligned = burst_i.addr & ~(beat_bytes - 1);
      BurstTypeNotReserved : assert (burst_i.burst != Reserved);
      SizeWithinBus : assert (beat_bytes <= BusBytes);
      BurstWithin4KiB :
      assert (burst_i.burst != AxiBurstIncr ||
              aligned % AxiPageBytes + beats * beat_bytes <= AxiPageBytes);
      FixedBurstLength : assert (burst_i.burst != Fixed || beats <= 16);
      WrapBurstShape :
      assert (burst_i.burst != Wrap || (beats inside {2, 4, 8, 16} && aligned == burst_i.addr));
    end
  end
endmodule
