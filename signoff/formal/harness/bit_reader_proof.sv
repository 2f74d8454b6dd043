// Each of the decoder's readers shows the bits asked for, drops just its region's words, and judges
// the region as docs/format.md does. The stages are cut away, so the takes are arbitrary.
module bit_reader_proof
  import weft_pkg::*;
  import weft_fetch_pkg::*;
#(
  parameter  int unsigned Lanes     = 32,
  parameter  int unsigned BusBytes  = 32,
  localparam int unsigned WordBits  = 8 * BusBytes,
  localparam int unsigned MostSlots = slots_for(8 * Lanes, WordBits)
) (
  input logic                               clk_i,
  input logic                               rst_ni,
  input logic [3:0]                         extent_valid_i,
  input extent_t [3:0]                      extent_i,
  input logic [3:0][MostSlots*WordBits-1:0] words_i,
  input logic [3:0][MostSlots-1:0]          failed_i,
  input logic [3:0][$clog2(MostSlots):0]    level_i
);
  typedef logic [33:0] count_t;

  logic [3:0] extent_ready_o;
  logic [3:0][$clog2(MostSlots):0] pop_o;
  weft_decoder #(.Lanes(Lanes), .BusBytes(BusBytes)) dut (
    .clk_i, .rst_ni, .extent_valid_i, .extent_ready_o, .extent_i, .words_i, .failed_i, .level_i,
    .pop_o
  );

  for (genvar c = 0; c < 4; c++) begin : each_channel
    localparam int unsigned WindowBits = window_bits(c, Lanes, 0, 1'b1);
    localparam int unsigned Slots = slots_for(WindowBits, WordBits);
    localparam int unsigned Parts = c == GroupChannel ? 1 : Lanes / format_pkg::M;
    localparam int unsigned PartBits = WindowBits / Parts;
    localparam int unsigned Granule = c == PayloadChannel ? 8 : 1;
    typedef logic [$clog2(Slots*WordBits)-1:0] index_t;

    logic valid, last, take;
    logic [$clog2(WindowBits+1)-1:0] bits;
    assign {valid, last, bits} = {dut.g_take[c].valid, dut.g_take[c].last, dut.g_take[c].bits};
    assign take = valid && dut.g_take[c].ready;

    weft_handshake_checker #(.Width($bits(bits) + 1)) u_assumed_take (
      .valid_i(valid), .ready_i(dut.g_take[c].ready), .data_i({last, bits}), .*
    );

    // The region, counted from the start of its first word.
    count_t bytes_q, position_q, popped_q, reach, popped, words;
    logic open_q, overrun_q, failed_q, judged_q, short, long, failed;
    logic [$clog2(Slots)-1:0] oldest_slot_q;
    stream_status_e status_q, fault;
    index_t at;
    assign reach  = position_q + count_t'(bits);
    assign popped = popped_q + count_t'(pop_o[c]);
    assign words  = (bytes_q + BusBytes - 1) / BusBytes;
    assign short  = overrun_q || (reach + 7) / 8 > bytes_q;
    assign long   = !overrun_q && last && (reach + 7) / 8 < bytes_q;
    assign fault  = dut.g_take[c].u_reader.fault_q;
    assign at     = {dut.g_take[c].u_reader.slot_q, dut.g_take[c].u_reader.offset_q};

    always_comb begin
      failed = failed_q;
      for (int unsigned n = 0; n < Slots; n++) begin
        failed |= n < pop_o[c] && failed_i[c][(oldest_slot_q+n)%Slots];
      end
    end

    always_ff @(posedge clk_i) begin
      popped_q      <= popped;
      failed_q      <= failed;
      oldest_slot_q <= oldest_slot_q + $bits(oldest_slot_q)'(pop_o[c]);
      if (take) begin
        if (!short) position_q <= reach;
        overrun_q <= short;
        open_q    <= !last;
        judged_q  <= last;
        status_q  <= failed ? StreamBusError : short ? StreamTruncated :
                     long ? StreamTrailing : StreamOk;
      end
      if (extent_valid_i[c] && extent_ready_o[c]) begin
        bytes_q    <= count_t'(31'(extent_i[c].last_byte + 1));
        position_q <= count_t'(extent_i[c].first_bit);
        {open_q, popped_q, overrun_q, failed_q} <= {1'b1, count_t'(0), 2'b00};
      end
      if (!rst_ni) {open_q, judged_q, oldest_slot_q} <= '0;
    end

    always_ff @(posedge clk_i) begin
      if (rst_ni) begin
        LevelWithinSlots : assume (level_i[c] <= Slots);
        ExtentIsOfARegion :
        assume (extent_i[c].first_bit < WordBits && extent_i[c].last_byte >= -1 &&
                extent_i[c].last_byte < 2 ** 29 + 64);

        PopsOnlyWhatShows : assert (pop_o[c] <= level_i[c]);
        PopsOnlyItsRegion : assert (open_q ? popped <= words : pop_o[c] == '0 && !take);
        if (take && last) PopsAllItsRegion : assert (popped == words);
        if (take && !short && !long) begin
          TakenBitsShow :
          assert (position_q / WordBits == popped_q &&
                  reach <= (popped_q + count_t'(level_i[c])) * WordBits);
          ReadsAtPosition : assert (at == {oldest_slot_q, position_q[$clog2(WordBits)-1:0]});
        end
        if (judged_q) StatusMatches : assert (dut.g_take[c].status == status_q);

        LemmaOpen :
        assert (dut.g_take[c].u_reader.open_q == open_q && at / WordBits == oldest_slot_q);
        if (open_q) begin
          LemmaRegion :
          assert (bytes_q <= 2 ** 29 + 64 && popped_q <= words &&
                  position_q < 8 * bytes_q + WordBits &&
                  dut.g_take[c].u_reader.bus_error_q == failed_q &&
                  dut.g_take[c].u_reader.last_byte_q == 31'(bytes_q - 1 - popped_q * BusBytes));
          LemmaFault :
          assert (fault == StreamOk ?
                      !overrun_q && position_q == popped_q * WordBits + at % WordBits :
                  fault == StreamTruncated ? overrun_q || valid && last && short :
                  fault == StreamTrailing && valid && long);
        end

        EndsWell : cover (judged_q && status_q == StreamOk && popped_q > 0);
        Truncated : cover (judged_q && status_q == StreamTruncated);
        Trailing : cover (judged_q && status_q == StreamTrailing);
        BusError : cover (judged_q && status_q == StreamBusError);
      end
    end

    // A take of no bits leaves the window, except that of the classes.
    logic loads, loaded_q, took_q;
    stream_status_e status_was_q;
    assign loads = take && (bits != '0 || c == HeaderChannel);

    always_ff @(posedge clk_i) begin
      {loaded_q, took_q} <= {loads, take};
      status_was_q <= dut.g_take[c].status;
      if (rst_ni && !took_q) StatusStays : assert (dut.g_take[c].status == status_was_q);
    end

    for (genvar p = 0; p < Parts; p++) begin : each_part
      logic [$bits(bits)-1:0] start;
      logic [PartBits-1:0] part, was_q, expected_q, promised_q;
      index_t first;
      assign start = p == 0 ? '0 : dut.g_take[c].starts[p];
      assign first = at + index_t'(start);
      assign part  = dut.g_take[c].window[p*PartBits+:PartBits];

      always_ff @(posedge clk_i) begin
        was_q <= part;
        if (loads) begin
          expected_q <= PartBits'({2{words_i[c][Slots*WordBits-1:0]}} >> first);
          promised_q <= start >= bits ? '0 :
                        ~({PartBits{1'b1}} << bits - start) & {PartBits{1'b1}} >> first % Granule;
        end
        if (!rst_ni) promised_q <= '0;
        if (rst_ni) ShowsTheTakenBits : assert (((part ^ expected_q) & promised_q) == '0);
        if (rst_ni && !loaded_q) WindowStays : assert (part == was_q);
      end
    end
  end
endmodule
