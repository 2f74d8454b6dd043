// Attaches the protocol checkers to the pins of weft_fetch, or of any module that takes its place.
bind weft_fetch weft_axi_read_checker #(.BusBytes(BusBytes)) u_axi_checker (
  .clk_i,
  .rst_ni,
  .ar_valid_i(axi_arvalid_o),
  .ar_ready_i(axi_arready_i),
  .ar_i      ({axi_arid_o, axi_araddr_o, axi_arlen_o, axi_arsize_o, axi_arburst_o}),
  .r_valid_i (axi_rvalid_i),
  .r_ready_i (axi_rready_o),
  .r_id_i    (axi_rid_i),
  .r_data_i  (axi_rdata_i),
  .r_resp_i  (axi_rresp_i),
  .r_last_i  (axi_rlast_i)
);

bind weft_fetch weft_handshake_checker #(.Width(8 * Lanes)) u_stream_data_checker (
  .clk_i,
  .rst_ni,
  .valid_i(axis_tvalid_o),
  .ready_i(axis_tready_i),
  .data_i (axis_tdata_o)
);

bind weft_fetch weft_handshake_checker #(.Width(2 * Lanes / SubsetSize + 4)) u_stream_checker (
  .clk_i,
  .rst_ni,
  .valid_i(axis_tvalid_o),
  .ready_i(axis_tready_i),
  .data_i ({axis_tlast_o, axis_keep_o, axis_empty_o, axis_status_o})
);
