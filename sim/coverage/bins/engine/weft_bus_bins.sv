// Bins for the accelerator's AXI4 port: stalls, contention, errors, pages and resets.
module weft_bus_bins
  import weft_pkg::*;
  import weft_engine_pkg::*;
#(
  parameter int unsigned BusBytes = 32
) (
  input logic clk_i, rst_ni, run_i,
  input logic [Readers-1:0] request_valid_i, request_ready_o,
  input logic ar_valid_o, ar_ready_i, r_valid_i, r_ready_o, r_last_i,
  input axi_addr_t ar_o,
  input axi_id_t r_id_i,
  input logic [1:0] r_resp_i, b_resp_i,
  input logic aw_valid_o, aw_ready_i, w_valid_o, w_ready_i, b_valid_i,
  input logic [BusBytes-1:0] w_strobes_o
);
  logic in_burst_q, reads, writes;
  axi_id_t last_id_q;
  assign reads  = rst_ni && r_valid_i && r_ready_o;
  assign writes = rst_ni && w_valid_o && w_ready_i;

  always_ff @(posedge clk_i) begin
    if (reads) {in_burst_q, last_id_q} <= {!r_last_i, r_id_i};
    if (rst_ni) begin
      StallOnReadAddress : cover (ar_valid_o && !ar_ready_i);
      StallOnReadData : cover (r_valid_i && !r_ready_o);
      StallOnWriteAddress : cover (aw_valid_o && !aw_ready_i);
      StallOnWriteData : cover (w_valid_o && !w_ready_i);
      BusAddressBeforeData : cover (w_valid_o && !aw_valid_o);
      BusDataBeforeAddress : cover (aw_valid_o && !w_valid_o);
      BusReadsWhileWriting : cover (reads && writes);
      BusInterleavesBursts : cover (reads && in_burst_q && r_id_i != last_id_q);
      BusDropsDataAfterFault : cover (reads && !run_i);
      BusActivationsEndPage :
      cover (ar_valid_o && ar_o.id == IdActivations &&
             (ar_o.addr + (32'(ar_o.len) + 1) * BusBytes) % AxiPageBytes == 0);
      FaultWriteFromSlave : cover (b_valid_i && b_resp_i == AxiSlvErr);
      FaultWriteFromDecoder : cover (b_valid_i && b_resp_i == AxiDecErr);
    end else begin
      in_burst_q <= 1'b0;
      ResetWithReadOffered : cover (ar_valid_o);
      ResetWithinBurst : cover (in_burst_q);
      ResetWithWriteOffered : cover (aw_valid_o || w_valid_o);
    end
  end

  // The fetch core's four channels, the two lists and the activations.
  for (genvar id = 0; id <= IdActivations; id++) begin : g_id
    if (id < 4 || id >= IdLoadList) begin : g_used
      always_ff @(posedge clk_i) FaultRead : cover (reads && r_id_i == id && axi_failed(r_resp_i));
    end
  end

  for (genvar winner = 0; winner < Readers; winner++) begin : g_winner
    for (genvar loser = winner + 1; loser < Readers; loser++) begin : g_loser
      always_ff @(posedge clk_i) begin
        BusContention : cover (rst_ni && request_ready_o[winner] && request_valid_i[loser]);
      end
    end
  end

  for (genvar lane = 0; lane < BusBytes; lane++) begin : g_byte
    always_ff @(posedge clk_i) begin
      WriteStartsAtByte : cover (writes && (w_strobes_o & -w_strobes_o) == 1 << lane);
      WriteEndsAtByte : cover (writes && w_strobes_o >> lane == 1);
    end
  end
endmodule

bind weft_bus_port weft_bus_bins #(.BusBytes(BusBytes)) u_bins (.*);
