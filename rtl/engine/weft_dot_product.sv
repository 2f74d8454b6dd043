// One pixel's share of the MAC array: a subset of weights times a slot of activations.
module weft_dot_product
  import weft_engine_pkg::*;
(
  input  logic      clk_i,
  input  logic      enable_i,
  input  operands_t operands_i,
  input  subset_t   activations_i,
  output dot_t      dot_o           // a cycle later
);
  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      automatic int dot = 0;
      for (int unsigned i = 0; i < SubsetSize; i++) begin
        dot += int'(signed'(operands_i[i])) * int'(activations_i[i]);
      end
      dot_o <= dot_t'(dot);
    end
  end
endmodule
