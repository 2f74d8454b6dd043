// Multiplies one subset by a slot of each of Pixels pixels, every cycle, and sums the products over
// a filter. The products are formed at the banks and then turned to their pixels, since a dot
// product is a third as wide as a slot. The input's zero point comes off once for all pixels.
module weft_mac_array
  import weft_engine_pkg::*;
#(
  parameter int unsigned Pixels = 32
) (
  input  logic                      clk_i,
  input  logic                      rst_ni,
  input  logic [7:0]                zero_point_i,
  input  logic                      step_valid_i,
  input  logic [$clog2(Pixels)-1:0] step_bank_i,  // of the first pixel
  input  operands_t                 step_operands_i,
  input  logic                      step_last_i,
  input  subset_t                   banks_i[Pixels],  // a cycle after the step
  output logic                      finishing_o,  // the two below change at this edge
  output logic [Pixels-1:0][31:0]   sums_o,
  output logic [31:0]               excess_o      // of each sum, due to the zero point
);
  typedef logic [$clog2(Pixels)-1:0] bank_t;
  typedef logic [Pixels-1:0][31:0] sums_t;

  logic read_valid_q, read_last_q;
  bank_t read_bank_q;
  operands_t operands_q;

  always_ff @(posedge clk_i) begin
    read_valid_q <= rst_ni && step_valid_i;
    if (step_valid_i) begin
      read_last_q <= step_last_i;
      read_bank_q <= step_bank_i;
      operands_q  <= step_operands_i;
    end
  end

  logic dots_valid_q, dots_last_q;
  bank_t dots_bank_q;
  dot_t dots[Pixels], zero_dot_q;

  for (genvar bank = 0; bank < Pixels; bank++) begin : gen_bank
    weft_dot_product u_dot (
      .clk_i,
      .enable_i     (read_valid_q),
      .operands_i   (operands_q),
      .activations_i(banks_i[bank]),
      .dot_o        (dots[bank])
    );
  end

  always_ff @(posedge clk_i) begin
    dots_valid_q <= rst_ni && read_valid_q;
    if (read_valid_q) begin
      automatic int total = 0;
      for (int unsigned i = 0; i < SubsetSize; i++) total += int'(signed'(operands_q[i]));
      zero_dot_q  <= dot_t'(int'(signed'(12'(total))) * int'(zero_point_i));
      dots_last_q <= read_last_q;
      dots_bank_q <= read_bank_q;
    end
  end

  sums_t partial_q;
  logic [31:0] excess_q;
  logic continues_q;

  assign finishing_o = dots_valid_q && dots_last_q;

  always_ff @(posedge clk_i) begin
    if (dots_valid_q) begin
      automatic sums_t sums;
      automatic logic [31:0] excess = 32'(zero_dot_q);
      for (int unsigned bank = 0; bank < Pixels; bank++) sums[bank] = 32'(dots[bank]);
      sums = sums_t'({2{sums}} >> {dots_bank_q, 5'b0});
      if (continues_q) begin
        for (int unsigned pixel = 0; pixel < Pixels; pixel++) sums[pixel] += partial_q[pixel];
        excess += excess_q;
      end
      partial_q   <= sums;
      excess_q    <= excess;
      continues_q <= !dots_last_q;
      if (dots_last_q) begin
        sums_o   <= sums;
        excess_o <= excess;
      end
    end
    if (!rst_ni) continues_q <= 1'b0;
  end
endmodule
