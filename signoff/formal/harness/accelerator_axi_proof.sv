// The accelerator keeps a master's AXI rules, whatever its registers, its lists and the slave do,
// and through faults and stops. The blocks that make no address are cut away.
module accelerator_axi_proof
  import weft_pkg::*;
  import weft_engine_pkg::*;
#(
  parameter int unsigned Lanes    = 32,
  parameter int unsigned BusBytes = 32
) (
  input logic clk_i,
  input logic rst_ni,
  input logic axi_arready_i,
  input logic axi_awready_i,
  input logic axi_wready_i
);
  localparam int unsigned Outstanding = 4;

  weft_accelerator #(.Lanes(Lanes), .BusBytes(BusBytes)) dut (
    .clk_i, .rst_ni, .axi_arready_i, .axi_awready_i, .axi_wready_i
  );

  axi_addr_t ar, aw;
  assign ar = {dut.axi_arid_o, dut.axi_araddr_o, dut.axi_arlen_o, dut.axi_arsize_o,
               dut.axi_arburst_o};
  assign aw = {dut.axi_awid_o, dut.axi_awaddr_o, dut.axi_awlen_o, dut.axi_awsize_o,
               dut.axi_awburst_o};

  // fetch_regions_proof asserts this of the core.
  weft_axi_address_checker #(.BusBytes(BusBytes)) u_assumed_core (
    .clk_i,
    .rst_ni (dut.job_rst_n),
    .valid_i(dut.request_valid[ReaderWeights]),
    .ready_i(dut.request_ready[ReaderWeights]),
    .burst_i(dut.request[ReaderWeights])
  );
  weft_axi_address_checker #(.BusBytes(BusBytes)) u_ar (
    .valid_i(dut.axi_arvalid_o), .ready_i(axi_arready_i), .burst_i(ar), .*
  );
  weft_axi_write_checker #(.BusBytes(BusBytes), .Outstanding(Outstanding)) u_write (
    .aw_valid_i(dut.axi_awvalid_o),
    .aw_ready_i(axi_awready_i),
    .aw_i      (aw),
    .w_valid_i (dut.axi_wvalid_o),
    .w_ready_i (axi_wready_i),
    .w_data_i  (dut.axi_wdata_o),
    .w_strb_i  (dut.axi_wstrb_o),
    .w_last_i  (dut.axi_wlast_o),
    .b_valid_i (1'b0),  // the rules of B are the slave's
    .b_ready_i (1'b1),
    .b_id_i    ('0),
    .b_resp_i  ('0),
    .*
  );

  // Lemmas: what waits in the port's queues keeps the rules already.
  weft_axi_address_checker #(.BusBytes(BusBytes)) u_lemma_next_ar (
    .valid_i(dut.u_port.u_ar.level == 2),
    .ready_i(1'b1),
    .burst_i(dut.u_port.u_ar.entries_q[!dut.u_port.u_ar.read_q[0]]),
    .*
  );

  int unsigned lone_addresses, lone_bursts;
  logic records_fit;
  assign lone_addresses = u_write.addresses - u_write.paired;
  assign lone_bursts    = u_write.bursts - u_write.paired;

  always_comb begin
    records_fit = 1'b1;
    for (int unsigned n = 0; n < 2; n++) begin
      automatic logic [1:0] at = 2'(u_write.paired + n);
      automatic axi_addr_t record = u_write.addressed[at];
      records_fit &= n >= lone_addresses ||
          record.len == '0 && record.size == $clog2(BusBytes) && record.addr % BusBytes == 0;
      records_fit &= n >= lone_bursts || u_write.data_lens[at] == 0;
      records_fit &= n >= dut.u_port.u_aw.level ||
          dut.u_port.u_aw.entries_q[1'(dut.u_port.u_aw.read_q + n)] % BusBytes == 0;
    end
  end

  axi_addr_t queued;
  logic queues;
  assign queued = dut.u_port.u_ar.in_data_i;
  assign queues = dut.u_port.u_ar.in_valid_i && dut.u_port.u_ar.in_ready_o;

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (dut.request_valid[ReaderWeights] && dut.request_ready[ReaderWeights]) begin
        WeightReadsPassUnchanged : assert (queues && queued == dut.request[ReaderWeights]);
      end else begin
        NoOtherUsesTheirIds : assert (!queues || queued.id >= IdLoadList);
      end

      LemmaWrites :
      assert (records_fit && u_write.beat == 0 && (lone_addresses == 0 || lone_bursts == 0) &&
              lone_addresses <= 2 && lone_bursts <= 2 &&
              lone_addresses + dut.u_port.u_aw.level == lone_bursts + dut.u_port.u_w.level);
      if (dut.run) begin
        LemmaLists :
        assert ((dut.u_load_list.requested_q % 32 == 0 ||
                 dut.u_load_list.requested_q == dut.job.load_words) &&
                (dut.u_compute_list.requested_q % 32 == 0 ||
                 dut.u_compute_list.requested_q == dut.job.compute_words));
        if (dut.u_engine.u_loader.u_requester.active_q) begin
          LemmaRun :
          assert (!dut.u_engine.u_loader.u_requester.within_run_q ||
                  dut.u_engine.u_loader.u_requester.after_q % 16 == 0);
        end
      end

      ReadsAList : cover (dut.axi_arvalid_o && ar.id == IdComputeList && ar.len != '0);
      ReadsWeights : cover (dut.axi_arvalid_o && ar.id == '0);
      ReadsActivations : cover (dut.axi_arvalid_o && ar.id == IdActivations && ar.len == 15);
      AddressOutlivesItsJob : cover (dut.axi_arvalid_o && !dut.run);
      DataBeforeAddress : cover (lone_bursts == 2);
      AddressBeforeData : cover (lone_addresses == 2);
    end
  end
endmodule
