// weft_fetch with the signal names that cocotbext-axi looks for.
module top (
  input  logic        clk,
  input  logic        rst,
  input  logic        apb_psel, apb_penable, apb_pwrite,
  input  logic [7:0]  apb_paddr,
  input  logic [31:0] apb_pwdata,
  output logic [31:0] apb_prdata,
  output logic        apb_pready, apb_pslverr,

  output logic        axi_arvalid, axi_rready,
  input  logic        axi_arready, axi_rvalid, axi_rlast,
  output logic [3:0]  axi_arid,
  output logic [31:0] axi_araddr,
  output logic [7:0]  axi_arlen,
  output logic [2:0]  axi_arsize,
  output logic [1:0]  axi_arburst,
  input  logic [3:0]  axi_rid,
  input  logic [63:0] axi_rdata,
  input  logic [1:0]  axi_rresp,

  output logic        axis_tvalid, axis_tlast,
  input  logic        axis_tready,
  output logic [63:0] axis_tdata,
  output logic [3:0]  axis_tuser  // the status, then the empty flag
);
  weft_fetch #(.Lanes(8), .BusBytes(8)) u_fetch (
    .clk_i(clk), .rst_ni(!rst), .irq_o(),
    .psel_i(apb_psel), .penable_i(apb_penable), .pwrite_i(apb_pwrite), .paddr_i(apb_paddr),
    .pwdata_i(apb_pwdata), .prdata_o(apb_prdata), .pready_o(apb_pready), .pslverr_o(apb_pslverr),
    .axi_arvalid_o(axi_arvalid), .axi_arready_i(axi_arready), .axi_arid_o(axi_arid),
    .axi_araddr_o(axi_araddr), .axi_arlen_o(axi_arlen), .axi_arsize_o(axi_arsize),
    .axi_arburst_o(axi_arburst), .axi_rvalid_i(axi_rvalid), .axi_rready_o(axi_rready),
    .axi_rid_i(axi_rid), .axi_rdata_i(axi_rdata), .axi_rresp_i(axi_rresp), .axi_rlast_i(axi_rlast),
    .axis_tvalid_o(axis_tvalid), .axis_tready_i(axis_tready), .axis_tdata_o(axis_tdata),
    .axis_tlast_o(axis_tlast), .axis_keep_o(), .axis_empty_o(axis_tuser[0]),
    .axis_status_o(axis_tuser[3:1])
  );
endmodule
