// The one RAM: a write port and a synchronous read port. Replace it with a macro of your library.
//
// rdata_o holds its value until the next read. Reading a word in the cycle that writes it gives
// undefined data. There is no reset.
module weft_ram #(
  parameter  int unsigned Width    = 32,
  parameter  int unsigned Depth    = 16,
  parameter  int unsigned Strobes  = 1,   // equal parts of a word, each with a write enable
  localparam int unsigned AddrBits = $clog2(Depth)
) (
  input  logic                clk_i,
  input  logic [Strobes-1:0]  write_i,
  input  logic [AddrBits-1:0] waddr_i,
  input  logic [Width-1:0]    wdata_i,
  input  logic                read_i,
  input  logic [AddrBits-1:0] raddr_i,
  output logic [Width-1:0]    rdata_o
);
  localparam int unsigned PartBits = Width / Strobes;

  logic [Width-1:0] words[Depth];

  // No other process sees `words`, so writing it after the read needs no non-blocking assignment,
  // for which a simulator would copy the data twice.
  /* verilator lint_off BLKSEQ */
  always_ff @(posedge clk_i) begin
    if (read_i) rdata_o <= words[raddr_i];
    if (write_i != '0) begin
      for (int unsigned p = 0; p < Strobes; p++) begin
        if (write_i[p]) words[waddr_i][p*PartBits+:PartBits] = wdata_i[p*PartBits+:PartBits];
      end
    end
  end
  /* verilator lint_on BLKSEQ */
endmodule
