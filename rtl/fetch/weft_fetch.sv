// The standalone fetch unit: APB registers, an AXI4 read master and an AXI4-Stream of deltas.
// docs/fetch-unit.md describes the ports, parameters and registers.
module weft_fetch
  import weft_pkg::*;
#(
  parameter  int unsigned Lanes       = 32,
  parameter  int unsigned BusBytes    = 32,
  parameter  int unsigned SubsetSize  = 8,
  parameter  int unsigned HeaderBits  = 3,
  parameter  bit          ClassOffset = 1'b1,
  localparam int unsigned Subsets     = Lanes / SubsetSize
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,

  input  logic                  psel_i,
  input  logic                  penable_i,
  input  logic                  pwrite_i,
  input  logic [7:0]            paddr_i,
  input  logic [31:0]           pwdata_i,
  output logic [31:0]           prdata_o,
  output logic                  pready_o,
  output logic                  pslverr_o,
  output logic                  irq_o,

  output logic                  axi_arvalid_o,
  input  logic                  axi_arready_i,
  output logic [AxiIdBits-1:0]  axi_arid_o,
  output logic [31:0]           axi_araddr_o,
  output logic [7:0]            axi_arlen_o,
  output logic [2:0]            axi_arsize_o,
  output logic [1:0]            axi_arburst_o,
  input  logic                  axi_rvalid_i,
  output logic                  axi_rready_o,
  input  logic [AxiIdBits-1:0]  axi_rid_i,
  input  logic [8*BusBytes-1:0] axi_rdata_i,
  input  logic [1:0]            axi_rresp_i,
  input  logic                  axi_rlast_i,

  output logic                  axis_tvalid_o,
  input  logic                  axis_tready_i,
  output logic [8*Lanes-1:0]    axis_tdata_o,
  output logic                  axis_tlast_o,
  output logic [Subsets-1:0]    axis_keep_o,
  output logic [Subsets-1:0]    axis_empty_o,
  output logic [2:0]            axis_status_o
);
  localparam logic [7:0] Schemes =
      8'd1 << SchemeRaw | 8'd1 << SchemeHeaderBody | 8'(ClassOffset) << SchemeClassOffset;
  localparam logic [31:0] Config = {
    8'(StreamVersion), Schemes,
    4'(HeaderBits), 4'($clog2(SubsetSize)), 4'($clog2(BusBytes)), 4'($clog2(Lanes))
  };

  descriptor_t desc;
  fetch_counters_t counters;
  stream_status_e status;
  logic desc_valid, desc_ready, status_room, busy, clear_counters;

  weft_fetch_registers #(
    .Config(Config)
  ) u_registers (
    .desc_valid_o    (desc_valid),
    .desc_ready_i    (desc_ready),
    .desc_o          (desc),
    .status_valid_i  (axis_tvalid_o && axis_tready_i && axis_tlast_o),
    .status_ready_o  (status_room),
    .status_i        (status),
    .busy_i          (busy),
    .clear_counters_o(clear_counters),
    .counters_i      (counters),
    .*
  );
  assign pready_o = 1'b1;

  // A stream's last beat waits until its status has somewhere to go.
  logic out_valid, deliverable;
  assign deliverable   = !axis_tlast_o || status_room;
  assign axis_tvalid_o = out_valid && deliverable;
  assign axis_status_o = status;

  axi_addr_t ar;
  assign {axi_arid_o, axi_araddr_o, axi_arlen_o, axi_arsize_o, axi_arburst_o} = ar;
  assign axi_rready_o = 1'b1;

  weft_fetch_core #(
    .Lanes      (Lanes),
    .BusBytes   (BusBytes),
    .SubsetSize (SubsetSize),
    .HeaderBits (HeaderBits),
    .ClassOffset(ClassOffset)
  ) u_core (
    .clk_i,
    .rst_ni,
    .desc_valid_i    (desc_valid),
    .desc_ready_o    (desc_ready),
    .desc_i          (desc),
    .ar_valid_o      (axi_arvalid_o),
    .ar_ready_i      (axi_arready_i),
    .ar_o            (ar),
    .r_valid_i       (axi_rvalid_i),
    .r_id_i          (axi_rid_i),
    .r_data_i        (axi_rdata_i),
    .r_resp_i        (axi_rresp_i),
    .out_valid_o     (out_valid),
    .out_ready_i     (axis_tready_i && deliverable),
    .out_data_o      (axis_tdata_o),
    .out_keep_o      (axis_keep_o),
    .out_empty_o     (axis_empty_o),
    .out_last_o      (axis_tlast_o),
    .out_status_o    (status),
    .busy_o          (busy),
    .clear_counters_i(clear_counters),
    .counters_o      (counters)
  );

  logic unused_rlast;  // the core counts words
  assign unused_rlast = axi_rlast_i;
endmodule
