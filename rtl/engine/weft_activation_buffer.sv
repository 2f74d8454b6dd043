// Holds tiles of the input as unsigned bytes, in slots of one subset's width. Slot s lies in bank
// s mod Pixels, so any Pixels consecutive slots are read at once. A piece is written to slots a
// plane apart, which lie in different banks because a plane is odd.
module weft_activation_buffer
  import weft_engine_pkg::*;
#(
  parameter  int unsigned BusBytes = 32,
  parameter  int unsigned Pixels   = 32,
  parameter  int unsigned Slots    = 8192,
  localparam int unsigned ByteBits = $clog2(BusBytes)
) (
  input  logic                  clk_i,
  input  slot_t                 plane_i,
  input  logic                  is_signed_i,
  input  logic [7:0]            zero_point_i,
  input  logic                  piece_valid_i,
  input  logic                  piece_fill_i,
  input  logic [8*BusBytes-1:0] piece_word_i,
  input  logic [ByteBits-1:0]   piece_source_i,
  input  logic [ByteBits:0]     piece_bytes_i,
  input  slot_t                 piece_slot_i,
  input  logic [2:0]            piece_first_byte_i,
  input  logic                  read_i,
  input  slot_t                 read_slot_i,
  output subset_t               banks_o[Pixels]      // a cycle later, in the order of the banks
);
  localparam int unsigned BankBits = $clog2(Pixels);
  localparam int unsigned RowBits = $clog2(Slots / Pixels);
  localparam int unsigned Columns = BusBytes / SubsetSize;
  typedef logic [RowBits-1:0] row_t;
  typedef logic [Pixels-1:0] banks_t;

  // A piece is cut into parts, one per slot. Bank b is wired to column b mod Columns, and each part
  // goes to its bank's column. Only the first and the last can share one, in different bytes.
  subset_t [Columns-1:0] data_q;
  row_t [Columns-1:0] rows_q;  // of the parts after the first
  row_t first_row_q;
  logic [SubsetSize-1:0] first_strobes_q;
  banks_t first_bank_q, other_banks_q;

  always_ff @(posedge clk_i) begin
    first_bank_q  <= '0;
    other_banks_q <= '0;
    if (piece_valid_i) begin
      automatic logic [ByteBits-1:0] turn = piece_source_i - ByteBits'(piece_first_byte_i);
      automatic subset_t [Columns-1:0] parts = (8 * BusBytes)'({2{piece_word_i}} >> {turn, 3'b0});
      automatic banks_t banks = '0;
      for (int unsigned part = 1; part <= Columns; part++) begin
        automatic logic [BankBits-1:0] bank;
        automatic row_t row;
        {row, bank} = (RowBits + BankBits)'(32'(piece_slot_i) + part * plane_i);
        rows_q[32'(bank)%Columns] <= row;
        data_q[32'(bank)%Columns] <= piece_fill_i ? {SubsetSize{zero_point_i}} :
            parts[part%Columns] ^ {SubsetSize{is_signed_i, 7'b0}};
        banks[bank] = part * SubsetSize < 32'(piece_first_byte_i) + 32'(piece_bytes_i);
      end
      other_banks_q   <= banks;
      first_bank_q    <= banks_t'(1) << piece_slot_i[BankBits-1:0];
      first_row_q     <= piece_slot_i[BankBits+:RowBits];
      first_strobes_q <= '1 << piece_first_byte_i;
    end
  end

  for (genvar bank = 0; bank < Pixels; bank++) begin : gen_bank
    weft_ram #(
      .Width  ($bits(subset_t)),
      .Depth  (Slots / Pixels),
      .Strobes(SubsetSize)
    ) u_ram (
      .clk_i,
      .write_i(first_bank_q[bank] ? first_strobes_q : {SubsetSize{other_banks_q[bank]}}),
      .waddr_i(first_bank_q[bank] ? first_row_q : rows_q[bank%Columns]),
      .wdata_i(data_q[bank%Columns]),
      .read_i,
      .raddr_i(row_t'((32'(read_slot_i) + Pixels - 1 - bank) >> BankBits)),
      .rdata_o(banks_o[bank])
    );
  end
endmodule
