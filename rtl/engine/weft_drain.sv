// Takes a finished block of sums a quarter at a time and adds the bias. The sums of a filter that
// takes several passes wait here in between.
module weft_drain
  import weft_engine_pkg::*;
#(
  parameter  int unsigned Pixels       = 32,
  parameter  int unsigned GroupFilters = 32,
  localparam int unsigned Lanes        = Pixels / DrainCycles
) (
  input  logic                                    clk_i,
  input  logic                                    rst_ni,
  input  logic                                    start_i,
  input  block_t                                  block_i,
  input  logic [DrainCycles-1:0][Lanes-1:0][31:0] sums_i,  // from the cycle after start_i
  input  logic [31:0]                             excess_i,
  output logic                                    valid_o,
  output logic [Lanes-1:0][31:0]                  totals_o,
  output logic [30:0]                             mantissa_o,
  output logic [5:0]                              shift_o,
  output place_t                                  place_o
);
  localparam int unsigned FilterBits = $clog2(GroupFilters);

  logic active_q, picked_valid_q, resume_q, suspend_q, added_valid_q, added_suspend_q;
  block_t block_q;
  place_t place_q;
  logic [30:0] mantissa_q;
  logic [5:0] shift_q;
  logic [Lanes-1:0][31:0] picked_q, earlier;

  weft_ram #(
    .Width(32 * Lanes),
    .Depth(GroupFilters * DrainCycles)
  ) u_suspended (
    .clk_i,
    .write_i(added_valid_q && added_suspend_q),
    .waddr_i({place_o.filter[FilterBits-1:0], place_o.quarter}),
    .wdata_i(totals_o),
    .read_i (active_q && block_q.resume),
    .raddr_i({block_q.place.filter[FilterBits-1:0], block_q.place.quarter}),
    .rdata_o(earlier)
  );

  assign valid_o = added_valid_q && !added_suspend_q;

  always_ff @(posedge clk_i) begin
    if (start_i) block_q <= block_i;
    else if (active_q) block_q.place.quarter <= block_q.place.quarter + 1'b1;
    active_q       <= rst_ni && (start_i || (active_q && block_q.place.quarter != '1));
    picked_valid_q <= rst_ni && active_q;
    added_valid_q  <= rst_ni && picked_valid_q;
  end

  always_ff @(posedge clk_i) begin
    if (active_q) begin
      automatic logic [31:0] common = (block_q.resume ? '0 : block_q.bias) - excess_i;
      for (int unsigned i = 0; i < Lanes; i++) begin
        picked_q[i] <= sums_i[block_q.place.quarter][i] + common;
      end
      place_q    <= block_q.place;
      resume_q   <= block_q.resume;
      suspend_q  <= block_q.suspend;
      mantissa_q <= block_q.mantissa;
      shift_q    <= block_q.shift;
    end
  end

  always_ff @(posedge clk_i) begin
    if (picked_valid_q) begin
      for (int unsigned i = 0; i < Lanes; i++) begin
        totals_o[i] <= picked_q[i] + (resume_q ? earlier[i] : '0);
      end
      place_o         <= place_q;
      added_suspend_q <= suspend_q;
      mantissa_o      <= mantissa_q;
      shift_o         <= shift_q;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      BlocksAreSpaced : assert (!start_i || !active_q || block_q.place.quarter == '1);
    end
  end
endmodule
