// Scales one sum a cycle to an output byte. weft_requantiser gives each stage its inputs.
module weft_requantiser_lane (
  input  logic        clk_i,
  input  logic [4:0]  stages_i,  // that work in this cycle
  // Stage 0.
  input  logic [31:0] sum_i,
  input  logic [4:0]  left_i,
  // Stage 1 makes the product in two halves.
  input  logic [30:0] mantissa_i,
  // Stage 2.
  input  logic [63:0] positive_nudge_i,
  input  logic [63:0] negative_nudge_i,
  // Stage 3.
  input  logic [5:0]  right_i,
  input  logic [63:0] fraction_i,  // the bits that are shifted out
  input  logic        ties_to_even_i,
  // Stage 4.
  input  logic [7:0]  zero_point_i,
  input  logic [7:0]  min_i,
  input  logic [7:0]  max_i,
  input  logic        is_signed_i,
  output logic [7:0]  byte_o
);
  localparam int unsigned NearBits = 10;  // hold any result that the clamp may let through
  localparam longint NearMax = 2 ** (NearBits - 1) - 1;

  logic signed [31:0] value_q;
  logic signed [47:0] low_q, high_q;
  logic signed [63:0] nudged_q;
  logic signed [NearBits-1:0] rounded_q;

  always_ff @(posedge clk_i) begin
    if (stages_i[0]) value_q <= sum_i << left_i;
    if (stages_i[1]) begin
      low_q  <= 48'(longint'(value_q) * longint'(mantissa_i[15:0]));
      high_q <= 48'(longint'(value_q) * longint'(mantissa_i[30:16]));
    end
    if (stages_i[2]) begin
      automatic logic negative = low_q < 0 || high_q < 0;
      nudged_q <= longint'(low_q) + signed'({high_q, 16'b0}) +
          signed'(negative ? negative_nudge_i : positive_nudge_i);
    end
    if (stages_i[3]) begin
      automatic longint rounded = nudged_q >>> right_i;
      if (ties_to_even_i && (nudged_q & fraction_i) == '0) rounded[0] = 1'b0;
      if (rounded > NearMax) rounded = NearMax;
      else if (rounded < ~NearMax) rounded = ~NearMax;
      rounded_q <= NearBits'(rounded);
    end
    if (stages_i[4]) begin
      automatic int value = int'(rounded_q) + int'(zero_point_i);
      if (value < int'(min_i)) value = int'(min_i);
      else if (value > int'(max_i)) value = int'(max_i);
      byte_o <= 8'(value) ^ {is_signed_i, 7'b0};
    end
  end
endmodule
