// Reads a command list ahead of its use, and offers it a 32-bit word at a time.
module weft_list_reader #(
  parameter int unsigned       BusBytes  = 32,
  parameter int unsigned       FifoBytes = 512,
  parameter weft_pkg::axi_id_t Id        = '0
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
  input  logic [31:0]           address_i,
  input  logic [31:0]           words_i,
  output logic                  ar_valid_o,
  input  logic                  ar_ready_i,
  output weft_pkg::axi_addr_t   ar_o,
  input  logic                  r_valid_i,
  input  logic [8*BusBytes-1:0] r_data_i,
  output logic                  word_valid_o,
  input  logic                  word_ready_i,
  output logic [31:0]           word_o,
  output logic                  done_o
);
  localparam int unsigned BurstWords = 32;
  localparam int unsigned BeatWords = BusBytes / 4;
  localparam int unsigned LaneBits = $clog2(BeatWords);

  logic [31:0] requested_q, taken_q, burst_words;
  logic [BeatWords-1:0][31:0] beat;
  logic beat_valid, has_room;

  assign burst_words = words_i - requested_q < BurstWords ? words_i - requested_q : BurstWords;
  assign ar_valid_o = requested_q != words_i && requested_q - taken_q <= FifoBytes / 4 - BurstWords;
  // Aligned bursts cannot cross a 4 KiB page, so the address's low bits are ignored.
  assign ar_o = weft_engine_pkg::axi_burst(Id, (address_i & ~32'hff) + 4 * requested_q,
                                           8'((burst_words - 1) / BeatWords), BusBytes);

  weft_ram_fifo #(
    .Width(8 * BusBytes),
    .Depth(FifoBytes / BusBytes)
  ) u_fifo (
    .clk_i,
    .rst_ni,
    .in_valid_i (r_valid_i),
    .in_ready_o (has_room),
    .in_data_i  (r_data_i),
    .out_valid_o(beat_valid),
    .out_ready_i(word_valid_o && word_ready_i && &taken_q[LaneBits-1:0]),
    .out_data_o (beat)
  );

  assign done_o       = taken_q == words_i;
  assign word_valid_o = beat_valid && !done_o;
  assign word_o       = beat[taken_q[LaneBits-1:0]];

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      requested_q <= '0;
      taken_q     <= '0;
    end else begin
      if (ar_valid_o && ar_ready_i) requested_q <= requested_q + burst_words;
      if (word_valid_o && word_ready_i) taken_q <= taken_q + 1'b1;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      RoomWasReserved : assert (!r_valid_i || has_room);
    end
  end
endmodule
