// The rules of an AXI4 write port without exclusive accesses. It has only inputs, to suit `bind`.
// Data may come before its address. Strobes are checked in INCR bursts whose address came first.
module weft_axi_write_checker
  import weft_pkg::*;
#(
  parameter int unsigned BusBytes    = 32,
  parameter int unsigned Outstanding = 256  // bursts by which AW and W may differ; a power of two
) (
  input logic                  clk_i,
  input logic                  rst_ni,
  input logic                  aw_valid_i,
  input logic                  aw_ready_i,
  input axi_addr_t             aw_i,
  input logic                  w_valid_i,
  input logic                  w_ready_i,
  input logic [8*BusBytes-1:0] w_data_i,
  input logic [BusBytes-1:0]   w_strb_i,
  input logic                  w_last_i,
  input logic                  b_valid_i,
  input logic                  b_ready_i,
  input axi_id_t               b_id_i,
  input logic [1:0]            b_resp_i
);
  localparam int unsigned Ids = 2 ** AxiIdBits;
  typedef logic [$clog2(Outstanding)-1:0] index_t;

  weft_axi_address_checker #(.BusBytes(BusBytes)) u_aw (
    .valid_i(aw_valid_i), .ready_i(aw_ready_i), .burst_i(aw_i), .*
  );
  weft_handshake_checker #(.Width(8 * BusBytes)) u_w_data (
    .valid_i(w_valid_i), .ready_i(w_ready_i), .data_i(w_data_i), .*
  );
  weft_handshake_checker #(.Width(BusBytes + 1)) u_w (
    .valid_i(w_valid_i), .ready_i(w_ready_i), .data_i({w_last_i, w_strb_i}), .*
  );
  weft_handshake_checker #(.Width(AxiIdBits + 2)) u_b (
    .valid_i(b_valid_i), .ready_i(b_ready_i), .data_i({b_id_i, b_resp_i}), .*
  );

  // The byte lanes that a beat of an INCR burst may write.
  function automatic logic [BusBytes-1:0] lanes_of(logic [31:0] addr, logic [2:0] size,
                                                   int unsigned index);
    int unsigned aligned = ((addr >> size) + index) << size;
    int unsigned low = (index == 0 ? addr : aligned) % BusBytes;
    int unsigned high = aligned % BusBytes + (1 << size);
    return {BusBytes{1'b1}} << low & ~({BusBytes{1'b1}} << high);
  endfunction

  // The n-th address belongs to the n-th burst of data. Only this process sees the records.
  int unsigned addresses, bursts, paired, beat, owed[Ids], data_lens[Outstanding];
  axi_addr_t addressed[Outstanding];

  /* verilator lint_off BLKSEQ */
  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {addresses, bursts, paired, beat} = '0;
      for (int id = 0; id < Ids; id++) owed[id] = 0;
    end else begin
      if (b_valid_i) begin
        ResponseFollowsWrite : assert (owed[b_id_i] != 0);
        NoExclusiveResponse : assert (b_resp_i != AxiExOkay);
        owed[b_id_i] -= 32'(b_ready_i);
      end
      if (aw_valid_i && aw_ready_i) begin
        CheckerKeepsUpWithAddresses : assert (addresses - paired < Outstanding);
        addressed[addresses%Outstanding] = aw_i;
        addresses += 1;
      end
      if (w_valid_i && w_ready_i) begin
        if (addresses - paired > bursts - paired) begin
          automatic index_t n = index_t'(bursts);
          LastEndsBurst : assert (w_last_i == (beat == 32'(addressed[n].len)));
          StrobesWithinTransfer :
          assert (addressed[n].burst != AxiBurstIncr ||
                  (w_strb_i & ~lanes_of(addressed[n].addr, addressed[n].size, beat)) == '0);
        end
        CheckerKeepsUpWithData : assert (bursts - paired < Outstanding);
        data_lens[bursts%Outstanding] = beat;
        bursts += 32'(w_last_i);
        beat = w_last_i ? 0 : beat + 1;
      end
      if (addresses != paired && bursts != paired) begin
        automatic index_t n = index_t'(paired);
        DataMatchesLength : assert (data_lens[n] == 32'(addressed[n].len));
        owed[addressed[n].id] += 1;
        paired += 1;
      end
    end
  end
  /* verilator lint_on BLKSEQ */
endmodule
