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
  localparam int unsigned NearBits = 10;  // hold any result that the clamp may let through
  localparam longint NearMax = 2 ** (NearBits - 1) - 1;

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
  logic [Lanes-1:0][31:0] values_q;
  logic [30:0] mantissa_q;
  logic [5:0] values_shift_q;

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      automatic logic [4:0] left = rounding_i == RoundDouble && !shift_i[5] ? shift_i[4:0] : '0;
      for (int unsigned i = 0; i < Lanes; i++) values_q[i] <= sums_i[i] << left;
      mantissa_q     <= mantissa_i;
      values_shift_q <= 6'd31 - shift_i + 6'(left);
    end
  end

  // The product in two halves.
  logic [Lanes-1:0][63:0] low_q, high_q;
  logic [5:0] halves_shift_q;

  always_ff @(posedge clk_i) begin
    if (valid_q[0]) begin
      for (int unsigned i = 0; i < Lanes; i++) begin
        automatic longint value = longint'(signed'(values_q[i]));
        low_q[i]  <= 64'(signed'(48'(value * longint'(mantissa_q[15:0]))));
        high_q[i] <= 64'(value * longint'(mantissa_q[30:16])) << 16;
      end
      halves_shift_q <= values_shift_q;
    end
  end

  logic [Lanes-1:0][63:0] nudged_q;
  logic [5:0] nudged_shift_q;

  always_ff @(posedge clk_i) begin
    if (valid_q[1]) begin
      automatic logic [63:0] half = 64'd1 << halves_shift_q >> 1;
      automatic logic [63:0] away = rounding_i == RoundDouble && halves_shift_q > 31 ? 2 ** 30 : 0;
      for (int unsigned i = 0; i < Lanes; i++) begin
        automatic logic negative = low_q[i][63] || high_q[i][63];
        nudged_q[i] <= low_q[i] + high_q[i] + (negative ? half - away : half + away);
      end
      nudged_shift_q <= halves_shift_q;
    end
  end

  logic [Lanes-1:0][31:0] rounded_q;

  always_ff @(posedge clk_i) begin
    if (valid_q[2]) begin
      automatic logic [63:0] fraction = ~(64'('1) << nudged_shift_q);
      for (int unsigned i = 0; i < Lanes; i++) begin
        automatic longint rounded = signed'(nudged_q[i]) >>> nudged_shift_q;
        if (rounding_i == RoundEven && (nudged_q[i] & fraction) == '0) rounded[0] = 1'b0;
        if (rounded > NearMax) rounded = NearMax;
        else if (rounded < ~NearMax) rounded = ~NearMax;
        rounded_q[i] <= 32'(signed'(NearBits'(rounded)));
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (valid_q[3]) begin
      for (int unsigned i = 0; i < Lanes; i++) begin
        automatic int value = rounded_q[i] + int'(zero_point_i);
        if (value < int'(min_i)) value = int'(min_i);
        else if (value > int'(max_i)) value = int'(max_i);
        bytes_o[i] <= 8'(value) ^ {is_signed_i, 7'b0};
      end
    end
  end
endmodule
