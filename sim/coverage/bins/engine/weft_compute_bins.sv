// Bins for the sequencer: passes, group sizes, operands, and each reason for the array to wait.
module weft_compute_bins
  import weft_engine_pkg::*;
#(
  parameter int unsigned Pixels       = 32,
  parameter int unsigned GroupFilters = 32
) (
  input logic clk_i, rst_ni, command_valid, command_ends, row_valid, entry_valid_q, issue,
  input logic tile_ready_i, store_ready_i, step_valid_o,
  input logic resume, suspend,
  input logic [7:0] filters, blocks,
  input logic [$clog2(Pixels)-1:0] bank,
  input operands_t step_operands_o
);
  logic ends, ready;
  assign ends  = rst_ni && command_ends;
  assign ready = rst_ni && command_valid && row_valid && entry_valid_q;

  always_ff @(posedge clk_i) begin
    ComputeOnlyPass : cover (ends && !resume && !suspend);
    ComputeFirstPass : cover (ends && !resume && suspend);
    ComputeMiddlePass : cover (ends && resume && suspend);
    ComputeLastPass : cover (ends && resume && !suspend);
    ComputeOneFilter : cover (ends && filters == 1);
    ComputeWholeGroup : cover (ends && filters == 8'(GroupFilters));
    ComputeOneBlock : cover (ends && blocks == 1);
    ComputeOverFourBlocks : cover (ends && blocks > 4);
    ComputeWaitsForWeights : cover (rst_ni && command_valid && row_valid && !entry_valid_q);
    ComputeWaitsForRecord : cover (rst_ni && command_valid && !row_valid && entry_valid_q);
    ComputeWaitsForTile : cover (ready && !tile_ready_i);
    ComputeWaitsForWriter : cover (ready && tile_ready_i && !suspend && !store_ready_i);
    ComputeWaitsForDrain : cover (ready && tile_ready_i && store_ready_i && !issue);
  end

  for (genvar eighth = 0; eighth < 8; eighth++) begin : g_eighth
    always_ff @(posedge clk_i) begin
      ComputeGroupSize : cover (ends && (32'(filters) - 1) * 8 / GroupFilters == eighth);
    end
  end

  for (genvar first = 0; first < Pixels; first++) begin : g_bank
    always_ff @(posedge clk_i) ComputeFromBank : cover (rst_ni && step_valid_o && bank == first);
  end

  for (genvar lane = 0; lane < SubsetSize; lane++) begin : g_lane
    always_ff @(posedge clk_i) begin
      OperandMost : cover (rst_ni && step_valid_o && step_operands_o[lane] == 9'd255);
      OperandLeast : cover (rst_ni && step_valid_o && step_operands_o[lane] == -9'd255);
    end
  end
endmodule

bind weft_sequencer weft_compute_bins #(.Pixels(Pixels), .GroupFilters(GroupFilters)) u_bins (
  .resume (command.resume),
  .suspend(command.suspend),
  .filters(command.filters),
  .blocks (command.blocks),
  .bank   (step_slot_o[$clog2(Pixels)-1:0]),
  .*
);
