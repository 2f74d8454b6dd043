// Attaches the protocol checkers to the AXI4 port of weft_accelerator.
bind weft_accelerator weft_axi_read_checker #(.BusBytes(BusBytes)) u_read_checker (
  .clk_i,
  .rst_ni,
  .ar_valid_i(axi_arvalid_o),
  .ar_ready_i(axi_arready_i),
  .ar_i      (ar),
  .r_valid_i (axi_rvalid_i),
  .r_ready_i (axi_rready_o),
  .r_id_i    (axi_rid_i),
  .r_data_i  (axi_rdata_i),
  .r_resp_i  (axi_rresp_i),
  .r_last_i  (axi_rlast_i)
);

bind weft_accelerator weft_axi_write_checker #(.BusBytes(BusBytes)) u_write_checker (
  .clk_i,
  .rst_ni,
  .aw_valid_i(axi_awvalid_o),
  .aw_ready_i(axi_awready_i),
  .aw_i      ({axi_awid_o, axi_awaddr_o, axi_awlen_o, axi_awsize_o, axi_awburst_o}),
  .w_valid_i (axi_wvalid_o),
  .w_ready_i (axi_wready_i),
  .w_data_i  (axi_wdata_o),
  .w_strb_i  (axi_wstrb_o),
  .w_last_i  (axi_wlast_o),
  .b_valid_i (axi_bvalid_i),
  .b_ready_i (axi_bready_o),
  .b_id_i    (axi_bid_i),
  .b_resp_i  (axi_bresp_i)
);
