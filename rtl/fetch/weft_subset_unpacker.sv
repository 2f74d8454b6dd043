// One lane of the header-body decoder: finds a subset's body among a beat's, and makes it deltas.
module weft_subset_unpacker #(
  parameter  int unsigned SubsetSize = 8,
  parameter  int unsigned Index      = 1,  // lanes before this one
  localparam int unsigned Bits       = 8 * SubsetSize
) (
  input  logic                     clk_i,
  input  logic                     enable_i,
  input  logic [Index:0][Bits-1:0] bodies_i,
  input  logic [7:0]               offset_i,  // in planes, at most 8 * Index
  input  logic [3:0]               size_i,    // in planes
  input  logic                     raw_i,     // the body holds the deltas themselves
  output logic [Bits-1:0]          deltas_o,
  output logic                     empty_o
);
  // Eight planes from `offset` lie in one even and one odd chunk: merge those, and rotate.
  function automatic logic [Bits-1:0] planes_at(logic [7:0] offset);
    int unsigned start = 32'(offset[2:0]) * SubsetSize;
    logic [Bits-1:0] even = bodies_i[0], odd = bodies_i[Index>0], from_odd, merged;
    for (int unsigned c = 2; c <= Index; c++) begin
      if (32'(offset[7:3]) >= c - 1) begin
        if (c % 2 == 0) even = bodies_i[c];
        else odd = bodies_i[c];
      end
    end
    from_odd = {Bits{1'b1}} << start ^ {Bits{!offset[3]}};
    merged   = odd & from_odd | even & ~from_odd;
    for (int k = 0; k < 3; k++) begin
      if (offset[k]) merged = merged >> (SubsetSize << k) | merged << (Bits - (SubsetSize << k));
    end
    return Index == 0 ? bodies_i[0] : merged;
  endfunction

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
  function automatic logic [Bits-1:0] codes_to_deltas(logic [Bits-1:0] planes);
    return planes >> SubsetSize ^ {8{planes[SubsetSize-1:0]}};
  endfunction

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      automatic logic [Bits-1:0] body =
          planes_at(offset_i) & ~({Bits{1'b1}} << size_i * SubsetSize);
      deltas_o <= raw_i ? body : planes_to_bytes(codes_to_deltas(body));
      empty_o  <= body == '0;
    end
  end
endmodule
