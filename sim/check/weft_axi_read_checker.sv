// The rules of an AXI4 read port without exclusive accesses. It has only inputs, to suit `bind`.
module weft_axi_read_checker
  import weft_pkg::*;
#(
  parameter int unsigned BusBytes    = 32,
  parameter int unsigned Outstanding = 256  // bursts of one ID that it can follow; a power of two
) (
  input logic                  clk_i,
  input logic                  rst_ni,
  input logic                  ar_valid_i,
  input logic                  ar_ready_i,
  input axi_addr_t             ar_i,
  input logic                  r_valid_i,
  input logic                  r_ready_i,
  input axi_id_t               r_id_i,
  input logic [8*BusBytes-1:0] r_data_i,
  input logic [1:0]            r_resp_i,
  input logic                  r_last_i
);
  localparam int unsigned Ids = 2 ** AxiIdBits;

  weft_axi_address_checker #(.BusBytes(BusBytes)) u_ar (
    .valid_i(ar_valid_i), .ready_i(ar_ready_i), .burst_i(ar_i), .*
  );
  weft_handshake_checker #(.Width(8 * BusBytes)) u_r_data (
    .valid_i(r_valid_i), .ready_i(r_ready_i), .data_i(r_data_i), .*
  );
  weft_handshake_checker #(.Width(AxiIdBits + 3)) u_r (
    .valid_i(r_valid_i), .ready_i(r_ready_i), .data_i({r_id_i, r_resp_i, r_last_i}), .*
  );

  // Each ID's bursts complete in order. Only this process sees the records.
  int unsigned asked[Ids], answered[Ids];
  logic [7:0] lens[Ids][Outstanding], beat[Ids];

  /* verilator lint_off BLKSEQ */
  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      for (int id = 0; id < Ids; id++) begin
        asked[id]    = 0;
        answered[id] = 0;
        beat[id]     = '0;
      end
    end else begin
      if (r_valid_i) begin
        DataFollowsAddress : assert (asked[r_id_i] != answered[r_id_i]);
        LastEndsBurst :
        assert (r_last_i == (beat[r_id_i] == lens[r_id_i][answered[r_id_i]%Outstanding]));
        NoExclusiveResponse : assert (r_resp_i != AxiExOkay);
        if (r_ready_i) begin
          beat[r_id_i] = r_last_i ? '0 : beat[r_id_i] + 1'b1;
          answered[r_id_i] += 32'(r_last_i);
        end
      end
      if (ar_valid_i && ar_ready_i) begin
        CheckerKeepsUp : assert (asked[ar_i.id] - answered[ar_i.id] < Outstanding);
        lens[ar_i.id][asked[ar_i.id]%Outstanding] = ar_i.len;
        asked[ar_i.id] += 1;
      end
    end
  end
  /* verilator lint_on BLKSEQ */
endmodule
