// Keeps depthwise weights, which arrive a tap at a time, and executes DEPTHWISE: reads them back a
// filter at a time, each weight alone in a subset, on the lane of its input channel.
module weft_depthwise_store
  import weft_engine_pkg::*;
#(
  parameter int unsigned Depth = 512
) (
  input  logic       clk_i,
  input  logic       rst_ni,
  input  logic       rewind_i,
  input  logic       keep_i,
  input  subset_t    keep_data_i,
  input  logic       advance_i,  // there is room for a pick
  input  logic       command_valid_i,
  input  depthwise_t command_i,
  output logic       done_o,
  output logic       pick_valid_o,
  output pick_t      pick_o
);
  localparam int unsigned AddrBits = $clog2(Depth);
  typedef logic [AddrBits-1:0] addr_t;

  addr_t kept_q, tap_start_q;
  logic [7:0] tap_q, filter_q, channel_q, run_q;
  logic step, filter_ends, run_ends, unused_fields;

  assign step          = command_valid_i && advance_i;
  assign filter_ends   = tap_q + 1'b1 == command_i.taps;
  assign run_ends      = run_q + 1'b1 == (channel_q == '0 ? command_i.first_run : command_i.run);
  assign done_o        = step && filter_ends && filter_q + 1'b1 == command_i.filters;
  assign unused_fields = ^command_i;

  subset_t row;

  weft_ram #(
    .Width($bits(subset_t)),
    .Depth(Depth)
  ) u_ram (
    .clk_i,
    .write_i(keep_i),
    .waddr_i(kept_q),
    .wdata_i(keep_data_i),
    .read_i (step),
    .raddr_i(addr_t'(command_i.first) + tap_start_q + addr_t'(filter_q[7:3])),
    .rdata_o(row)
  );

  always_ff @(posedge clk_i) begin
    if (keep_i) kept_q <= kept_q + 1'b1;
    if (step) begin
      tap_q       <= filter_ends ? '0 : tap_q + 1'b1;
      tap_start_q <= filter_ends ? '0 : tap_start_q + addr_t'(command_i.step);
      if (filter_ends) begin
        filter_q  <= filter_q + 1'b1;
        run_q     <= run_ends ? '0 : run_q + 1'b1;
        channel_q <= channel_q + 8'(run_ends);
      end
    end
    if (!rst_ni || rewind_i) kept_q <= '0;
    if (!rst_ni || done_o) begin
      tap_q       <= '0;
      tap_start_q <= '0;
      filter_q    <= '0;
      run_q       <= '0;
      channel_q   <= '0;
    end
  end

  // What goes with the row that is being read.
  logic [2:0] read_lane_q;
  logic [7:0] read_channel_q;
  logic [6:0] read_tap_q;
  logic read_last_q;

  always_ff @(posedge clk_i) begin
    if (advance_i) pick_valid_o <= step;
    if (step) begin
      read_lane_q    <= filter_q[2:0];
      read_channel_q <= channel_q;
      read_tap_q     <= tap_q[6:0];
      read_last_q    <= filter_ends;
    end
    if (!rst_ni) pick_valid_o <= 1'b0;
  end

  assign pick_o = '{
          deltas: subset_t'(row[read_lane_q]) << {read_channel_q[2:0], 3'b0},
          plane: slot_t'(read_channel_q[7:3]),
          tap: read_tap_q,
          found: row[read_lane_q] != '0,
          last: read_last_q
      };
endmodule
