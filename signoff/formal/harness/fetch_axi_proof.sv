// The fetch unit's AR and AXI4-Stream pins keep their rules, whatever comes on APB and R. The core
// is cut away: fetch_regions_proof asserts its AR port, decoder_proof and lane_proof its output.
module fetch_axi_proof #(
  parameter int unsigned Lanes    = 32,
  parameter int unsigned BusBytes = 32
) (
  input logic clk_i,
  input logic rst_ni,
  input logic axi_arready_i,
  input logic axis_tready_i
);
  localparam int unsigned BeatBits = 8 * Lanes + 2 * Lanes / format_pkg::M + 4;

  weft_fetch #(.Lanes(Lanes), .BusBytes(BusBytes)) dut (
    .clk_i, .rst_ni, .axi_arready_i, .axis_tready_i
  );

  weft_axi_address_checker #(.BusBytes(BusBytes)) u_assumed_ar (
    .valid_i(dut.u_core.ar_valid_o), .ready_i(dut.u_core.ar_ready_i), .burst_i(dut.u_core.ar_o), .*
  );
  weft_handshake_checker #(.Width(BeatBits)) u_assumed_out (
    .valid_i(dut.u_core.out_valid_o),
    .ready_i(dut.u_core.out_ready_i),
    .data_i ({dut.u_core.out_data_o, dut.u_core.out_last_o, dut.u_core.out_keep_o,
              dut.u_core.out_empty_o, dut.u_core.out_status_o}),
    .*
  );

  weft_axi_address_checker #(.BusBytes(BusBytes)) u_ar (
    .valid_i(dut.axi_arvalid_o),
    .ready_i(axi_arready_i),
    .burst_i({dut.axi_arid_o, dut.axi_araddr_o, dut.axi_arlen_o, dut.axi_arsize_o,
              dut.axi_arburst_o}),
    .*
  );
  weft_handshake_checker #(.Width(BeatBits)) u_stream (
    .valid_i(dut.axis_tvalid_o),
    .ready_i(axis_tready_i),
    .data_i ({dut.axis_tdata_o, dut.axis_tlast_o, dut.axis_keep_o, dut.axis_empty_o,
              dut.axis_status_o}),
    .*
  );

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      AddressWaits : cover (dut.axi_arvalid_o && !axi_arready_i);
      LastBeatWaits : cover (dut.axis_tvalid_o && dut.axis_tlast_o && !axis_tready_i);
    end
  end
endmodule
