// Each AXI ID asks for just the bus words of its regions, in order and once each, by the AXI rules,
// and only with room for them. The decoder and the RAMs are cut away, so no data matters.
module fetch_regions_proof
  import weft_pkg::*;
  import format_pkg::*;
#(
  parameter int unsigned Lanes    = 32,
  parameter int unsigned BusBytes = 32
) (
  input logic    clk_i,
  input logic    rst_ni,
  input logic    desc_valid_i,
  input words_t  desc_i,
  input logic    ar_ready_i,
  input logic    r_valid_i,
  input axi_id_t r_id_i
);
  typedef logic [31-$clog2(BusBytes):0] word_t;
  typedef struct packed {word_t first, last;} run_t;

  logic desc_ready_o, ar_valid_o;
  axi_addr_t ar_o;
  weft_fetch_core #(.Lanes(Lanes), .BusBytes(BusBytes)) dut (
    .clk_i, .rst_ni, .desc_valid_i, .desc_ready_o, .desc_i, .ar_valid_o, .ar_ready_i, .ar_o,
    .r_valid_i, .r_id_i
  );

  weft_axi_address_checker #(.BusBytes(BusBytes)) u_ar (
    .valid_i(ar_valid_o), .ready_i(ar_ready_i), .burst_i(ar_o), .*
  );

  function automatic run_t run_of(region_t region);
    return '{word_t'(region.addr / BusBytes), word_t'((region.addr + region.bytes - 1) / BusBytes)};
  endfunction

  logic [$bits(word_t):0] burst_end;
  assign burst_end = {1'b0, word_t'(ar_o.addr / BusBytes)} + $bits(burst_end)'(ar_o.len);

  always_ff @(posedge clk_i) begin
    if (rst_ni && ar_valid_o) begin
      WholeWordsOfAChannel :
      assert (ar_o.id < 4 && ar_o.addr % BusBytes == 0 && ar_o.size == $clog2(BusBytes) &&
              ar_o.burst == AxiBurstIncr);
    end
  end

  for (genvar id = 0; id < 4; id++) begin : g_id
    // The words still to be asked for, a run for each descriptor, the oldest first.
    run_t [2:0] runs_q;
    logic [2:0] count_q;
    logic [8:0] owed_q;
    region_t region, newest_q;
    logic accepted, asks, finishes, answered;
    assign region   = region_for(desc_i, id);
    assign accepted = desc_valid_i && desc_ready_o;
    assign asks     = ar_valid_o && ar_o.id == id;
    assign finishes = asks && burst_end == {1'b0, runs_q[0].last};
    assign answered = r_valid_i && r_id_i == id;

    always_ff @(posedge clk_i) begin
      automatic run_t [2:0] runs = runs_q;
      automatic logic [2:0] count = count_q;
      if (asks && ar_ready_i) runs[0].first = word_t'(burst_end) + 1'b1;
      if (finishes && ar_ready_i) begin
        runs >>= $bits(run_t);
        count--;
      end
      if (accepted && region.bytes != '0) begin
        for (int unsigned n = 0; n < 3; n++) if (count == n) runs[n] = run_of(region);
        count++;
      end
      if (accepted) newest_q <= region;
      runs_q  <= runs;
      count_q <= rst_ni ? count : '0;
      owed_q  <= rst_ni ? owed_q + (asks && ar_ready_i ? ar_o.len + 9'd1 : '0) - 9'(answered) : '0;
    end

    logic splitting, waiting;
    run_t split, parsed;
    logic [8:0] buffered, depth;
    logic [31:0] lead;
    assign lead      = newest_q.bytes == '0 ? '0 : newest_q.addr % BusBytes;
    assign splitting = dut.g_channel[id].u_channel.splitting;
    assign waiting   = dut.parsed_q && newest_q.bytes != '0;
    assign parsed    = run_of(newest_q);
    assign split     = {dut.g_channel[id].u_channel.u_splitter.next_q,
                        dut.g_channel[id].u_channel.u_splitter.last_q};
    assign depth     = 9'(dut.g_channel[id].u_channel.BufferWords);
    assign buffered  = 9'(dut.g_channel[id].u_channel.u_buffer.written_q -
                          dut.g_channel[id].u_channel.u_buffer.popped_q) & 2 * depth - 1;

    always_ff @(posedge clk_i) begin
      if (rst_ni) begin
        DataWasAskedFor : assume (!answered || owed_q != '0);

        if (asks) begin
          StaysInItsRegion :
          assert (count_q != '0 && ar_o.addr / BusBytes == runs_q[0].first &&
                  burst_end <= {1'b0, runs_q[0].last});
        end
        NoRunIsForgotten : assert (count_q == 3'(finishes) + 3'(splitting) + 3'(waiting));
        WriteHasRoom : assert (!answered || buffered < depth);
        if (dut.parsed_q) begin
          ExtentIsTheRegion :
          assert (dut.g_channel[id].u_channel.extent ==
                  {31'(lead + newest_q.bytes - 1), 9'(8 * lead + newest_q.first_bit)});
          LemmaParsed :
          assert (dut.regions[id] == newest_q &&
                  33'(newest_q.addr) + 33'(newest_q.bytes) <= 33'd1 << 32);
        end
        if (waiting) LemmaWaiting : assert (runs_q[2'(finishes)+2'(splitting)] == parsed);
        if (asks && !finishes) begin
          LemmaGoesOn : assert (splitting && split == {word_t'(burst_end) + 1'b1, runs_q[0].last});
        end else if (splitting) begin
          LemmaSplitting : assert (split == runs_q[finishes]);
        end
        LemmaUpwards : assert (!splitting || split.first <= split.last);
        LemmaRoom :
        assert (11'(dut.g_channel[id].u_channel.room_q) + 11'(buffered) + 11'(owed_q) +
                (asks ? 11'(ar_o.len) + 11'd1 : '0) == 11'(depth) &&
                dut.g_channel[id].own_level <= buffered);

        if (id == 3) begin  // the hardest to reach
          ThreeRunsWait : cover (count_q == 3);
          ReadsTheLastWordOfMemory : cover (finishes && &runs_q[0].last && ar_o.len != '0);
          DataIsDropped : cover (dut.g_channel[id].u_channel.pop_i != '0);
        end
      end
    end
  end
endmodule
