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
  localparam int unsigned Parts = BusBytes / SubsetSize;  // a piece touches up to one slot more
  typedef logic [RowBits-1:0] row_t;
  typedef logic [Pixels-1:0] banks_t;

  // The piece, turned so that its parts line up with slots; each part's row; each bank's part.
  subset_t [Parts-1:0] parts_q;
  row_t [Parts:0] rows_q;
  logic [Pixels-1:0][7:0] part_of_q;
  logic [SubsetSize-1:0] first_strobes_q;
  banks_t write_q;

  always_ff @(posedge clk_i) begin
    automatic banks_t write = '0;
    if (piece_valid_i) begin
      automatic logic [ByteBits-1:0] turn = piece_source_i - ByteBits'(piece_first_byte_i);
      if (piece_fill_i) begin
        parts_q <= {BusBytes{zero_point_i}};
      end else begin
        parts_q <= (8 * BusBytes)'({2{piece_word_i}} >> {turn, 3'b0}) ^ {BusBytes{is_signed_i, 7'b0}};
      end
      for (int unsigned part = 0; part <= Parts; part++) begin
        automatic logic [BankBits-1:0] bank;
        automatic row_t row;
        {row, bank} = (RowBits + BankBits)'(32'(piece_slot_i) + part * plane_i);
        rows_q[part]    <= row;
        part_of_q[bank] <= 8'(part);
        write[bank] = part * SubsetSize < 32'(piece_first_byte_i) + 32'(piece_bytes_i);
      end
      first_strobes_q <= '1 << piece_first_byte_i;
    end
    write_q <= write;
  end

  for (genvar bank = 0; bank < Pixels; bank++) begin : gen_bank
    logic [$clog2(Parts+1)-1:0] part;
    assign part = $bits(part)'(part_of_q[bank]);

    weft_ram #(
      .Width  ($bits(subset_t)),
      .Depth  (Slots / Pixels),
      .Strobes(SubsetSize)
    ) u_ram (
      .clk_i,
      .write_i(!write_q[bank] ? '0 : part == '0 ? first_strobes_q : '1),
      .waddr_i(rows_q[part]),
      .wdata_i(parts_q[32'(part)%Parts]),
      .read_i,
      .raddr_i(row_t'((32'(read_slot_i) + Pixels - 1 - bank) >> BankBits)),
      .rdata_o(banks_o[bank])
    );
  end
endmodule
