// One subset's lanes of the decoder: turns its body into deltas.
module weft_subset_unpacker
  import weft_fetch_pkg::*;
#(
  parameter  int unsigned SubsetSize  = 8,
  parameter  bit          ClassOffset = 1'b1,
  localparam int unsigned Bits        = 8 * SubsetSize
) (
  input  logic                       clk_i,
  input  logic                       enable_i,
  input  logic [Bits-1:0]            body_i,     // and junk after it
  input  logic                       raw_i,      // the body holds the deltas themselves
  input  logic [3:0]                 planes_i,   // raw and header-body
  input  logic                       classed_i,  // class-offset, which the next four serve
  input  logic [SubsetSize-1:0]      present_i,
  input  logic [SubsetSize-1:0][3:0] classes_i,
  input  logic [SubsetSize-1:0][2:0] widths_i,
  input  bases_t                     bases_i,
  output logic [Bits-1:0]            deltas_o,
  output logic                       empty_o
);
  localparam int unsigned Levels = $clog2(Bits);

  // Exchanges each bit of `mask` with the one `distance` above it. This is only wiring.
  function automatic logic [63:0] exchange(logic [63:0] x, logic [63:0] mask, int distance);
    return x & ~(mask | mask << distance) | (x & mask) << distance | x >> distance & mask;
  endfunction

  // Transposes 8 x 8 bits by blocks of 1, 2 and 4, which simulates far faster than bit by bit.
  function automatic logic [63:0] transpose(logic [63:0] square);
    square = exchange(square, 64'h00aa_00aa_00aa_00aa, 7);
    square = exchange(square, 64'h0000_cccc_0000_cccc, 14);
    return exchange(square, 64'h0000_0000_f0f0_f0f0, 28);
  endfunction

  function automatic logic [Bits-1:0] planes_to_bytes(logic [7:0][SubsetSize-1:0] planes);
    localparam int unsigned Columns = SubsetSize < 8 ? SubsetSize : 8;
    logic [Bits-1:0] bytes;
    for (int unsigned column = 0; column < SubsetSize; column += Columns) begin
      logic [63:0] square;
      if (SubsetSize == 8) square = 64'(planes);
      else for (int p = 0; p < 8; p++) square[8*p+:8] = 8'(planes[p][column+:Columns]);
      bytes[8*column+:8*Columns] = (8 * Columns)'(transpose(square));
    end
    return bytes;
  endfunction

  // A delta is its code halved, and inverted if the code is odd.
  function automatic logic [Bits-1:0] codes_to_deltas(logic [Bits-1:0] codes);
    logic [Bits-1:0] odd = codes & {SubsetSize{8'h01}};
    for (int distance = 1; distance < 8; distance *= 2) odd |= odd << distance;
    return codes >> 1 & {SubsetSize{8'h7f}} ^ odd;
  endfunction

  // Halves the run of offsets again and again, until each lane has its own at bit 0. The longest
  // shift of each step comes first, so that each stage is narrower than the one before.
  function automatic logic [Bits-1:0] offsets_to_codes(logic [Bits-1:0] offsets);
    logic [Bits-1:0] from[SubsetSize];
    logic [Levels-1:0] sums[SubsetSize];  // of the widths of the lanes that end with this one
    logic [SubsetSize-1:0][7:0] codes;
    for (int unsigned i = 0; i < SubsetSize; i++) sums[i] = Levels'(widths_i[i]);
    for (int unsigned span = 1; span < SubsetSize / 2; span *= 2) begin
      for (int unsigned i = 2 * span - 1; i < SubsetSize; i += 2 * span) sums[i] += sums[i-span];
    end
    from[0] = offsets;
    for (int level = $clog2(SubsetSize) - 1; level >= 0; level--) begin
      for (int unsigned i = 1 << level; i < SubsetSize; i += 2 << level) begin
        from[i] = from[i-(1<<level)];
        for (int k = level + 2; k >= 0; k--) from[i] >>= sums[i-1] & Levels'(1 << k);
      end
    end
    for (int unsigned i = 0; i < SubsetSize; i++) begin
      logic [6:0] offset = 7'(from[i]) & ~(7'h7f << widths_i[i]);
      codes[i] = base_of(bases_i, classes_i[i], present_i[i]) + 8'(offset);
    end
    return codes;
  endfunction

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      automatic logic [Bits-1:0] body = body_i & ~({Bits{1'b1}} << planes_i * SubsetSize);
      automatic logic [Bits-1:0] codes;
      if (ClassOffset && classed_i) codes = offsets_to_codes(body_i);
      else codes = planes_to_bytes(body);
      deltas_o <= raw_i ? body : codes_to_deltas(codes);
      empty_o  <= codes == '0;
    end
  end
endmodule
