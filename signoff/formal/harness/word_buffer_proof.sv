// The n-th word written shows in slot n % Slots in its turn, for any n, and none is held back.
module word_buffer_proof #(
  parameter int unsigned Depth    = 128,
  parameter int unsigned Slots    = 2,
  parameter int unsigned WordBits = 2
) (
  input logic                   clk_i,
  input logic                   rst_ni,
  input logic                   write_i,
  input logic [WordBits-1:0]    word_i,
  input logic                   failed_i,
  input logic [$clog2(Slots):0] pop_i
);
  typedef logic [$clog2(Depth):0] count_t;

  logic [Slots-1:0][WordBits-1:0] words_o;
  logic [Slots-1:0] failed_o;
  logic [$clog2(Slots):0] level_o;
  weft_word_buffer #(.WordBits(WordBits), .Depth(Depth), .Slots(Slots)) dut (.*);

  count_t written_q, popped_q, watched_q, held, settled, ahead;
  logic [WordBits:0] watched_word_q;
  logic wrote_q;
  assign held    = written_q - popped_q;
  assign settled = held - count_t'(wrote_q);  // a word takes two cycles to show
  assign ahead   = watched_q - popped_q;

  always_ff @(posedge clk_i) begin
    watched_q <= watched_q;
    wrote_q   <= rst_ni && write_i;
    written_q <= rst_ni ? written_q + count_t'(write_i) : '0;
    popped_q  <= rst_ni ? popped_q + count_t'(pop_i) : '0;
    if (write_i && written_q == watched_q) watched_word_q <= {failed_i, word_i};
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      WriteHasRoom : assume (!write_i || held < Depth);

      ShowsAllItCan : assert (level_o == (settled < Slots ? settled : Slots));
      if (ahead < level_o) begin
        ShowsInOrder :
        assert ({failed_o[watched_q%Slots], words_o[watched_q%Slots]} == watched_word_q);
      end
      LemmaPointers :
      assert ({dut.written_q, dut.popped_q, dut.wrote_q} == {written_q, popped_q, wrote_q} &&
              held >= count_t'(wrote_q));

      DropsAllSlots : cover (pop_i == Slots && ahead == Slots - 1 && watched_word_q != '0);
      WordsWaitInTheRam : cover (held > Slots);
    end
  end

  for (genvar slot = 0; slot < Slots; slot++) begin : g_bank
    always_ff @(posedge clk_i) begin
      if (rst_ni && ahead < held && watched_q % Slots == slot) begin
        LemmaStored :
        assert (dut.g_bank[slot].u_ram.words[watched_q%Depth/Slots] == watched_word_q);
      end
    end
  end
endmodule
