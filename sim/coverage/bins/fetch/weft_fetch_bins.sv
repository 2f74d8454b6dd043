// Bins for the pins of the fetch unit: statuses, back-pressure, bus errors, registers and resets.
module weft_fetch_bins
  import weft_pkg::*;
(
  input logic clk_i, rst_ni, psel_i, penable_i, pwrite_i, pslverr_o, irq_o,
  input logic [7:0] paddr_i,
  input logic axi_arvalid_o, axi_arready_i, axi_rvalid_i, axi_rlast_i,
  input axi_id_t axi_rid_i,
  input logic [1:0] axi_rresp_i,
  input logic axis_tvalid_o, axis_tready_i, axis_tlast_o,
  input stream_status_e status,
  input logic out_valid, deliverable, busy, gathering, disabled,
  input weft_fetch_pkg::coding_t coding  // of the beat that comes next
);
  logic ends, in_burst_q, in_stream_q, ended_q;
  axi_id_t last_id_q;
  stream_status_e last_status_q;
  logic [3:0] scheme_q;
  assign ends = rst_ni && axis_tvalid_o && axis_tready_i && axis_tlast_o;

  always_ff @(posedge clk_i) begin
    if (axi_rvalid_i) {in_burst_q, last_id_q} <= {!axi_rlast_i, axi_rid_i};
    if (axis_tvalid_o && axis_tready_i) in_stream_q <= !axis_tlast_o;
    if (!out_valid || (axis_tready_i && deliverable)) begin
      scheme_q <= coding.raw ? SchemeRaw : coding.classed ? SchemeClassOffset : SchemeHeaderBody;
    end
    if (ends) last_status_q <= status;
    ended_q <= ends;
    if (rst_ni) begin
      StallOnAddress : cover (axi_arvalid_o && !axi_arready_i);
      StallWithinBurst : cover (in_burst_q && !axi_rvalid_i);
      StallOnStatusQueue : cover (out_valid && !deliverable);
      BurstsInterleaved : cover (in_burst_q && axi_rvalid_i && axi_rid_i != last_id_q);
      StreamsWithoutGap : cover (ended_q && axis_tvalid_o);
      RegisterRaisesInterrupt : cover (irq_o);
      RegisterHoldsDescriptors : cover (disabled);
      if (psel_i && penable_i && pslverr_o) begin
        RegisterRefusesRead : cover (!pwrite_i);
        RegisterRefusesWrite : cover (pwrite_i && paddr_i != 8'h0c);
        RegisterRefusesDescriptor : cover (pwrite_i && paddr_i == 8'h0c);
      end
    end else begin
      {in_burst_q, in_stream_q} <= '0;
      last_status_q <= StreamOk;
      ResetWithinDescriptor : cover (gathering);
      ResetWithAddressOffered : cover (axi_arvalid_o);
      ResetWithinBurst : cover (in_burst_q);
      ResetBeforeFirstBeat : cover (busy && !in_stream_q && !out_valid);
      ResetWithinStream : cover (in_stream_q);
      ResetWithBeatOffered : cover (axis_tvalid_o);
      ResetWithInterrupt : cover (irq_o);
    end
  end

  for (genvar word = 0; word <= 8; word++) begin : g_register
    always_ff @(posedge clk_i) begin
      RegisterRead : cover (rst_ni && psel_i && penable_i && !pwrite_i && paddr_i == 4 * word);
    end
  end

  for (genvar id = 0; id < 4; id++) begin : g_channel
    always_ff @(posedge clk_i) begin
      if (rst_ni && axi_rvalid_i && axi_rid_i == id) begin
        ErrorFromSlave : cover (axi_rresp_i == AxiSlvErr);
        ErrorFromDecoder : cover (axi_rresp_i == AxiDecErr);
        ErrorWithinBurst : cover (axi_failed(axi_rresp_i) && !axi_rlast_i);
      end
    end
  end

  for (genvar scheme = 0; scheme < 3; scheme++) begin : g_scheme
    always_ff @(posedge clk_i) begin
      if (rst_ni && scheme_q == scheme) begin
        StallWithinStream : cover (axis_tvalid_o && !axis_tready_i && !axis_tlast_o);
        StallOnLastBeat : cover (axis_tvalid_o && !axis_tready_i && axis_tlast_o);
        StallForInput : cover (in_stream_q && !out_valid);
      end
    end
    // A header of 3 bits is never illegal.
    for (genvar code = 0; code <= StreamTrailing; code++) begin : g_status
      if (code != StreamBadHeader) begin : g_possible
        always_ff @(posedge clk_i) begin
          StatusByScheme : cover (ends && scheme_q == scheme && status == code);
          StatusThenGoodStream :
          cover (ends && scheme_q == scheme && status == StreamOk && last_status_q == code);
        end
      end
    end
  end
endmodule

bind weft_fetch weft_fetch_bins u_bins (
  .gathering(u_registers.u_loader.index_q != '0),
  .disabled (u_registers.queued && !u_registers.enable_q),
  .coding   (u_core.u_decoder.u_beats.bodies_beat_q.coding),
  .*
);
