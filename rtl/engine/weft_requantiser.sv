// Scales Lanes sums of one filter a cycle to output bytes, in five stages.
//
// Every rounding mode is (sum * mantissa + nudge) >> n, with half a unit as the nudge. Double
// rounding, to a multiple of 2^31 with ties up and then to 2^n with ties away from zero, comes to
// the same as nudging by a further 2^30 away from zero.
module weft_requantiser
  import weft_engine_pkg::*;
#(
  parameter int unsigned Lanes = 8
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,
  input  logic [1:0]             rounding_i,
  input  logic                   is_signed_i,
  input  logic [7:0]             zero_point_i,
  input  logic [7:0]             min_i,
  input  logic [7:0]             max_i,
  input  logic                   valid_i,
  input  logic [Lanes-1:0][31:0] sums_i,
  input  logic [30:0]            mantissa_i,
  input  logic [5:0]             shift_i,
  input  place_t                 place_i,
  output logic                   valid_o,
  output logic [Lanes-1:0][7:0]  bytes_o,
  output place_t                 place_o
);
  localparam int unsigned Stages = 5;

  logic [Stages-1:0] valid_q;
  place_t place_q[Stages];

  assign valid_o = valid_q[Stages-1];
  assign place_o = place_q[Stages-1];

  always_ff @(posedge clk_i) begin
    valid_q    <= rst_ni ? {valid_q[Stages-2:0], valid_i} : '0;
    place_q[0] <= place_i;
    for (int unsigned i = 1; i < Stages; i++) place_q[i] <= place_q[i-1];
  end

  // Double rounding applies a positive shift before the multiplication, modulo 2^32.
  logic [4:0] left;
  logic [30:0] mantissa_q;
  logic [5:0] right_q[3];
  logic [63:0] positive_nudge_q, negative_nudge_q, fraction_q;

  assign left = rounding_i == RoundDouble && !shift_i[5] ? shift_i[4:0] : '0;

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      mantissa_q <= mantissa_i;
      right_q[0] <= 6'd31 - shift_i + 6'(left);
    end
    if (valid_q[0]) begin
      automatic logic [63:0] half = 64'd1 << right_q[0] >> 1;
      automatic logic [63:0] away = rounding_i == RoundDouble && right_q[0] > 31 ? 2 ** 30 : 0;
      positive_nudge_q <= half + away;
      negative_nudge_q <= half - away;
      right_q[1]       <= right_q[0];
    end
    if (valid_q[1]) begin
      fraction_q <= ~(64'('1) << right_q[1]);
      right_q[2] <= right_q[1];
    end
  end

  for (genvar i = 0; i < Lanes; i++) begin : gen_lane
    weft_requantiser_lane u_lane (
      .clk_i,
      .stages_i        ({valid_q[Stages-2:0], valid_i}),
      .sum_i           (sums_i[i]),
      .left_i          (left),
      .mantissa_i      (mantissa_q),
      .positive_nudge_i(positive_nudge_q),
      .negative_nudge_i(negative_nudge_q),
      .right_i         (right_q[2]),
      .fraction_i      (fraction_q),
      .ties_to_even_i  (rounding_i == RoundEven),
      .zero_point_i,
      .min_i,
      .max_i,
      .is_signed_i,
      .byte_o          (bytes_o[i])
    );
  end
endmodule
