// Both AXI checkers on shared pins, so that a test can break each rule by hand.
module checkers_top (
  input logic        clk_i, rst_ni,
  input logic        ar_valid_i, r_valid_i, aw_valid_i, w_valid_i, b_valid_i, ready_i, last_i,
  input logic [3:0]  id_i, strb_i,
  input logic [31:0] addr_i, data_i,
  input logic [7:0]  len_i,
  input logic [2:0]  size_i,
  input logic [1:0]  burst_i, resp_i
);
  weft_pkg::axi_addr_t ar_i, aw_i;
  assign ar_i = '{id_i, addr_i, len_i, size_i, burst_i};
  assign aw_i = ar_i;

  weft_axi_read_checker #(.BusBytes(4)) u_read (
    .ar_ready_i(ready_i), .r_ready_i(ready_i), .r_id_i(id_i), .r_data_i(data_i), .r_resp_i(resp_i),
    .r_last_i(last_i), .*
  );
  weft_axi_write_checker #(.BusBytes(4)) u_write (
    .aw_ready_i(ready_i), .w_ready_i(ready_i), .w_data_i(data_i), .w_strb_i(strb_i),
    .w_last_i(last_i), .b_ready_i(ready_i), .b_id_i(id_i), .b_resp_i(resp_i), .*
  );
endmodule
