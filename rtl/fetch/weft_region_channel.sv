// Brings one region of each stream from the bus into a buffer, and queues where each lies there.
// It asks for a burst only when the buffer has room for it, so it never holds up the R channel.
module weft_region_channel
  import weft_pkg::*;
  import weft_fetch_pkg::*;
#(
  parameter  int unsigned BusBytes    = 32,
  parameter  int unsigned BufferWords = 128,
  parameter  int unsigned BurstWords  = 8,
  parameter  int unsigned Streams     = 32,
  parameter  int unsigned Slots       = 2,
  localparam int unsigned LevelBits   = $clog2(Slots) + 1
) (
  input  logic                             clk_i,
  input  logic                             rst_ni,

  input  logic                             start_i,  // only while idle_o
  output logic                             idle_o,
  input  region_t                          region_i,

  output logic                             burst_valid_o,
  input  logic                             burst_ready_i,
  output logic [31:0]                      burst_addr_o,
  output logic [7:0]                       burst_len_o,

  input  logic                             write_i,
  input  logic [8*BusBytes-1:0]            word_i,
  input  logic                             failed_i,

  output logic                             extent_valid_o,
  input  logic                             extent_ready_i,
  output extent_t                          extent_o,
  output logic [Slots-1:0][8*BusBytes-1:0] words_o,
  output logic [Slots-1:0]                 failed_o,
  output logic [LevelBits-1:0]             level_o,
  input  logic [LevelBits-1:0]             pop_i
);
  localparam int unsigned ByteBits = $clog2(BusBytes);
  localparam int unsigned IndexBits = 32 - ByteBits;
  typedef logic [$clog2(BufferWords):0] room_t;

  logic empty;
  logic [ByteBits-1:0] first_byte;
  extent_t extent;
  assign empty            = region_i.bytes == '0;
  assign first_byte       = empty ? '0 : region_i.addr[ByteBits-1:0];
  assign extent.first_bit = 9'({first_byte, region_i.first_bit});
  assign extent.last_byte = 31'(region_i.bytes) + 31'(first_byte) - 31'd1;

  logic extent_room;
  weft_ram_fifo #(
    .Width($bits(extent_t)),
    .Depth(Streams)
  ) u_extents (
    .clk_i,
    .rst_ni,
    .in_valid_i (start_i),
    .in_ready_o (extent_room),
    .in_data_i  (extent),
    .out_valid_o(extent_valid_o),
    .out_ready_i(extent_ready_i),
    .out_data_o (extent_o)
  );

  logic splitting, issue;
  logic [$clog2(BurstWords)-1:0] len;
  weft_burst_splitter #(
    .BusBytes  (BusBytes),
    .BurstWords(BurstWords)
  ) u_splitter (
    .clk_i,
    .rst_ni,
    .start_i     (start_i && !empty),
    .first_word_i(region_i.addr[31:ByteBits]),
    .last_word_i (IndexBits'((region_i.addr + 32'(region_i.bytes) - 1) >> ByteBits)),
    .valid_o     (splitting),
    .ready_i     (issue),
    .addr_o      (burst_addr_o),
    .len_o       (len)
  );

  room_t room_q;  // words neither buffered nor on their way
  assign idle_o        = !splitting && extent_room;
  assign burst_valid_o = splitting && room_q > room_t'(len);
  assign burst_len_o   = 8'(len);
  assign issue         = burst_valid_o && burst_ready_i;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) room_q <= room_t'(BufferWords);
    else room_q <= room_q + room_t'(pop_i) - (issue ? room_t'(len) + 1'b1 : '0);
  end

  weft_word_buffer #(
    .WordBits(8 * BusBytes),
    .Depth   (BufferWords),
    .Slots   (Slots)
  ) u_buffer (
    .clk_i,
    .rst_ni,
    .write_i,
    .word_i,
    .failed_i,
    .words_o,
    .failed_o,
    .level_o,
    .pop_i
  );

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      StartsWhenIdle : assert (!start_i || idle_o);
      RoomWithinBuffer : assert (room_q <= room_t'(BufferWords));
    end
  end
endmodule
