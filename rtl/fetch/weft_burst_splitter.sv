// Cuts a run of bus words into bursts. None crosses a multiple of BurstWords, and so of 4 KiB.
module weft_burst_splitter #(
  parameter  int unsigned BusBytes   = 32,
  parameter  int unsigned BurstWords = 8,   // a power of two
  localparam int unsigned IndexBits  = 32 - $clog2(BusBytes),
  localparam int unsigned LenBits    = $clog2(BurstWords)
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,
  input  logic                 start_i,       // only while valid_o is low
  input  logic [IndexBits-1:0] first_word_i,  // addresses in words
  input  logic [IndexBits-1:0] last_word_i,
  output logic                 valid_o,
  input  logic                 ready_i,
  output logic [31:0]          addr_o,
  output logic [LenBits-1:0]   len_o          // words - 1
);
  logic [IndexBits-1:0] next_q, last_q;
  logic final_burst;

  assign final_burst = next_q[IndexBits-1:LenBits] == last_q[IndexBits-1:LenBits];
  assign addr_o      = 32'(next_q) * BusBytes;
  assign len_o       = (final_burst ? last_q[LenBits-1:0] : '1) - next_q[LenBits-1:0];

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      valid_o <= 1'b1;
      next_q  <= first_word_i;
      last_q  <= last_word_i;
    end else if (valid_o && ready_i) begin
      valid_o <= !final_burst;
      next_q  <= {next_q[IndexBits-1:LenBits] + 1'b1, LenBits'(0)};
    end
    if (!rst_ni) valid_o <= 1'b0;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && start_i) begin
      StartsWhenIdle : assert (!valid_o);
      RunsUpwards : assert (first_word_i <= last_word_i);
    end
  end
endmodule
