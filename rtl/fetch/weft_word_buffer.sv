// A queue of bus words that shows its oldest few at once, and can drop them all in one cycle.
//
// The n-th word since reset lies in bank n % Slots, and shows in the slot of that number. A slot
// without a word shows 0.
module weft_word_buffer #(
  parameter  int unsigned WordBits  = 256,
  parameter  int unsigned Depth     = 128,  // a power of two, at least 2 * Slots
  parameter  int unsigned Slots     = 2,    // a power of two
  localparam int unsigned LevelBits = $clog2(Slots) + 1
) (
  input  logic                           clk_i,
  input  logic                           rst_ni,
  input  logic                           write_i,   // only if there is room
  input  logic [WordBits-1:0]            word_i,
  input  logic                           failed_i,
  output logic [Slots-1:0][WordBits-1:0] words_o,
  output logic [Slots-1:0]               failed_o,
  output logic [LevelBits-1:0]           level_o,   // slots that hold a word
  input  logic [LevelBits-1:0]           pop_i      // at most level_o
);
  localparam int unsigned SlotBits = $clog2(Slots);
  localparam int unsigned RowBits = $clog2(Depth / Slots);
  typedef logic [SlotBits+RowBits:0] count_t;

  count_t written_q, popped_q, popped_d, readable;
  logic wrote_q, refresh;

  // A word is written in one cycle and read in the next, so it counts from the cycle after that.
  assign popped_d = popped_q + count_t'(pop_i);
  assign readable = written_q - popped_d;
  assign refresh  = wrote_q || pop_i != '0;

  for (genvar slot = 0; slot < Slots; slot++) begin : g_bank
    logic [WordBits:0] entry;

    weft_ram #(
      .Width(WordBits + 1),
      .Depth(Depth / Slots)
    ) u_ram (
      .clk_i,
      .write_i(write_i && written_q[SlotBits-1:0] == SlotBits'(slot)),
      .waddr_i(written_q[SlotBits+:RowBits]),
      .wdata_i({failed_i, word_i}),
      .read_i (refresh),
      .raddr_i(RowBits'((popped_d + count_t'(Slots - 1 - slot)) >> SlotBits)),
      .rdata_o(entry)
    );

    // A window reaches past the words that have come. What the RAM holds there may be x, which in
    // a four-state simulator would spread to the output and the handshakes.
    logic held;
    assign held           = LevelBits'(SlotBits'(count_t'(slot) - popped_q)) < level_o;
    assign words_o[slot]  = held ? entry[WordBits-1:0] : '0;
    assign failed_o[slot] = entry[WordBits];
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      written_q <= '0;
      popped_q  <= '0;
      wrote_q   <= 1'b0;
      level_o   <= '0;
    end else begin
      written_q <= written_q + count_t'(write_i);
      popped_q  <= popped_d;
      wrote_q   <= write_i;
      level_o   <= readable < count_t'(Slots) ? LevelBits'(readable) : LevelBits'(Slots);
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      NoOverflow : assert (count_t'(written_q - popped_q) <= count_t'(Depth));
      NoUnderflow : assert (pop_i <= level_o);
    end
  end
endmodule
