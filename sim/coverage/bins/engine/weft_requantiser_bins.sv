// Bins for the corners of requantisation in each rounding mode. They watch a tile's first pixel,
// because the results of some other lanes are never written, and so never checked.
module weft_requantiser_bins
  import weft_engine_pkg::*;
(
  input logic clk_i, rst_ni, valid_i, is_signed_i,
  input logic [1:0] rounding_i,
  input logic [7:0] zero_point_i, min_i, max_i,
  input logic [30:0] mantissa_i,
  input logic signed [5:0] shift_i,
  input logic signed [31:0] sum,
  input logic first_pixel
);
  logic [2:0] scales;  // by rounding mode
  longint product, whole, half, fraction, result;
  assign scales   = 3'(rst_ni && valid_i && first_pixel) << rounding_i;
  assign product  = longint'(sum) * longint'(mantissa_i);
  assign whole    = product >>> 31 - int'(shift_i);
  assign half     = 64'd1 << 30 - int'(shift_i);
  assign fraction = product & 2 * half - 1;
  assign result   = whole + longint'(zero_point_i);

  for (genvar mode = 0; mode < 3; mode++) begin : g_rounding
    always_ff @(posedge clk_i) begin
      if (scales[mode]) begin
        ScaleSigned : cover (is_signed_i);
        ScaleUnsigned : cover (!is_signed_i);
        ScaleByZero : cover (mantissa_i == 0);
        ScaleByLargestMantissa : cover (&mantissa_i[30:7]);
        ScaleLeastShift : cover (shift_i == -31);
        ScaleNoShift : cover (shift_i == 0);
        ScaleMostShift : cover (shift_i == 30);
        ScaleLeastSum : cover (sum == 32'h8000_0000);
        ScaleMostSum : cover (sum == 32'h7fff_ffff);
        ClampBelow : cover (result < longint'(min_i) - 1 && whole > -512);
        ClampAbove : cover (result > longint'(max_i) && whole < 511);
        ClampFarBelow : cover (whole < -512);
        ClampFarAbove : cover (whole > 512);
        ClampByActivation : cover (result > longint'(max_i) && result < 255);
        if (fraction == half && result >= longint'(min_i) && result < longint'(max_i)) begin
          TiePositiveEven : cover (whole >= 0 && !whole[0]);
          TiePositiveOdd : cover (whole >= 0 && whole[0]);
          TieNegativeEven : cover (whole < 0 && !whole[0]);
          TieNegativeOdd : cover (whole < 0 && whole[0]);
        end
      end
    end
  end
endmodule

bind weft_requantiser weft_requantiser_bins u_bins (
  .sum        (sums_i[0]),
  .first_pixel(place_i.block == 0 && place_i.quarter == 0),
  .*
);
