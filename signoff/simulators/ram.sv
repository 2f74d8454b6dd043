// weft_ram for Icarus, as harsh as its contract: a word that is read while it is written is JUNK.
module weft_ram #(
  parameter int Width    = 32,
  parameter int Depth    = 16,
  parameter int Strobes  = 1,
  parameter int AddrBits = $clog2(Depth),
  parameter int PartBits = Width / Strobes
) (
  input  logic                clk_i,
  input  logic [Strobes-1:0]  write_i,
  input  logic [AddrBits-1:0] waddr_i,
  input  logic [Width-1:0]    wdata_i,
  input  logic                read_i,
  input  logic [AddrBits-1:0] raddr_i,
  output logic [Width-1:0]    rdata_o
);
  logic [Width-1:0] words[0:Depth-1], word;

  initial begin
    rdata_o = `JUNK;
    for (int w = 0; w < Depth; w++) words[w] = `JUNK;
  end

  // Unlike `if`, `?:` gives x when its condition is x.
  always @(posedge clk_i) begin
    if (read_i !== 0) begin
      rdata_o <= !read_i ? rdata_o : write_i != 0 && waddr_i == raddr_i ? `JUNK : words[raddr_i];
    end
    if (write_i !== 0) begin
      word = words[waddr_i];
      for (int p = 0; p < Strobes; p++) begin
        word[p*PartBits+:PartBits] =
            write_i[p] ? wdata_i[p*PartBits+:PartBits] : word[p*PartBits+:PartBits];
      end
      words[waddr_i] = word;
      if ($isunknown(waddr_i)) for (int w = 0; w < Depth; w++) words[w] = `JUNK;
    end
  end
endmodule
