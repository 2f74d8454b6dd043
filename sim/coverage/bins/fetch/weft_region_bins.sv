// Bins for each channel: where its regions lie, and how they are requested.
module weft_region_bins
  import weft_pkg::*;
#(
  parameter int unsigned BusBytes   = 32,
  parameter int unsigned BurstWords = 8
) (
  input logic clk_i, rst_ni, start_i, splitting, burst_valid_o, burst_ready_i,
  input region_t region_i,
  input logic [7:0] burst_len_o
);
  logic [31:0] first, last;
  logic starts;
  assign first  = region_i.addr;
  assign last   = first + 32'(region_i.bytes) - 1;
  assign starts = rst_ni && start_i && region_i.bytes != 0;

  always_ff @(posedge clk_i) begin
    if (starts) begin
      RegionOfOneByte : cover (first == last);
      RegionStartsPage : cover (first % AxiPageBytes == 0);
      RegionEndsPage : cover (last % AxiPageBytes == AxiPageBytes - 1);
      RegionCrossesPage : cover (first / AxiPageBytes != last / AxiPageBytes);
      RegionInLastPage : cover (&last[31:$clog2(AxiPageBytes)]);
    end
    if (rst_ni) begin
      RegionEmpty : cover (start_i && region_i.bytes == 0);
      BurstWaitsForRoom : cover (splitting && !burst_valid_o);
      BurstWaitsForBus : cover (burst_valid_o && !burst_ready_i);
    end
  end

  for (genvar lane = 0; lane < BusBytes; lane++) begin : g_byte
    always_ff @(posedge clk_i) begin
      RegionStartsAtByte : cover (starts && first % BusBytes == lane);
      RegionEndsAtByte : cover (starts && last % BusBytes == lane);
    end
  end

  for (genvar first_bit = 0; first_bit < 8; first_bit++) begin : g_bit
    always_ff @(posedge clk_i) begin
      RegionStartsAtBit : cover (starts && region_i.first_bit == first_bit);
    end
  end

  for (genvar words = 1; words <= BurstWords; words++) begin : g_words
    always_ff @(posedge clk_i) begin
      BurstLength : cover (rst_ni && burst_valid_o && burst_ready_i && burst_len_o == words - 1);
    end
  end
endmodule

bind weft_region_channel weft_region_bins #(
  .BusBytes(BusBytes), .BurstWords(BurstWords)
) u_bins (.*);
