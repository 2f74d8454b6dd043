// Reads a channel's regions as strings of bits, and finds out whether each has the right length.
//
// A take consumes take_bits_i bits. From the next cycle until the next take, window_o starts with
// them, and after a region's last take status_o is the region's. A region that is too short gives
// junk; one that is too long is dropped before its last take is granted. Either way the next starts
// in step.
//
// The window has equal parts, and each shows the bits from its own start within the take. That is
// one shifter less than cutting up a plain window afterwards.
module weft_bit_reader
  import weft_pkg::*;
  import weft_fetch_pkg::*;
#(
  parameter  int unsigned WordBits   = 256,
  parameter  int unsigned WindowBits = 256,  // the most that one take consumes
  parameter  int unsigned Parts      = 1,    // above 1, it and WindowBits are powers of two
  // The bits of a take, or of a part, still fit if counted from the last multiple of Granule.
  parameter  int unsigned Granule    = 8,
  parameter  bit          Aligned    = 1'b1, // they start at that multiple
  parameter  bit          Lazy       = 1'b1, // a take of no bits leaves the window, at first x
  localparam int unsigned Slots      = slots_for(WindowBits, WordBits),
  localparam int unsigned LevelBits  = $clog2(Slots) + 1,
  localparam int unsigned TakeBits   = $clog2(WindowBits + 1)
) (
  input  logic                      clk_i,
  input  logic                      rst_ni,

  input  logic                      extent_valid_i,
  output logic                      extent_ready_o,
  input  extent_t                   extent_i,
  input  logic [Slots*WordBits-1:0] words_i,
  input  logic [Slots-1:0]          failed_i,
  input  logic [LevelBits-1:0]      level_i,
  output logic [LevelBits-1:0]      pop_o,

  input  logic                      take_valid_i,
  output logic                      take_ready_o,
  input  logic [TakeBits-1:0]       take_bits_i,
  input  logic                      take_last_i,
  input  logic [Parts*TakeBits-1:0] take_starts_i,  // of each part, from the take's first bit
  output logic [WindowBits-1:0]     window_o,
  output stream_status_e            status_o
);
  localparam int unsigned OffsetBits = $clog2(WordBits);
  localparam int unsigned SlotBits = $clog2(Slots);
  localparam int unsigned ReachBits = OffsetBits + LevelBits;
  localparam int unsigned ChunkBits = 2 ** $clog2(WindowBits);
  localparam int unsigned Chunks = Slots * WordBits / ChunkBits;
  localparam int unsigned PartBits = ChunkBits / Parts;
  localparam int unsigned ShownBits = WindowBits / Parts;

  logic open_q;
  logic [SlotBits-1:0] slot_q;      // of the current word
  logic [OffsetBits-1:0] offset_q;  // of the next bit in it
  logic signed [30:0] last_byte_q;  // of the region, from the current word; negative past its end
  stream_status_e fault_q, fault_d;
  logic bus_error_q, bus_error_d;

  // How far the take reaches from the start of the current word. Every earlier stage waits for the
  // verdict on it, so nothing stands between this sum and its comparisons.
  logic [ReachBits-1:0] reach;
  logic [LevelBits-1:0] words_touched, words_finished;
  logic arrived;
  assign reach          = ReachBits'(offset_q) + ReachBits'(take_bits_i);
  assign words_finished = reach[OffsetBits+:LevelBits];
  assign words_touched  = words_finished + LevelBits'(reach[OffsetBits-1:0] != '0);
  assign arrived        = reach <= {level_i, OffsetBits'(0)};

  // The region's last byte is far if no take can reach it. Otherwise its low bits say where it is.
  logic far;
  logic signed [ReachBits:0] before_last_byte, after_last_byte;
  assign far              = !last_byte_q[30] && last_byte_q[29:ReachBits-4] != '0;
  assign before_last_byte = {last_byte_q[ReachBits-3:0], 3'b000};
  assign after_last_byte  = before_last_byte + (ReachBits + 1)'(8);

  always_comb begin
    if (fault_q != StreamOk) fault_d = fault_q;
    else if (!far && signed'({1'b0, reach}) > after_last_byte) fault_d = StreamTruncated;
    else if (take_last_i && (far || signed'({1'b0, reach}) <= before_last_byte))
      fault_d = StreamTrailing;
    else fault_d = StreamOk;
  end

  logic asked, faulty, draining, take, close;
  assign asked          = open_q && take_valid_i;
  assign faulty         = fault_d != StreamOk;
  assign draining       = faulty && take_last_i && last_byte_q >= 0;
  assign take_ready_o   = open_q && (faulty ? !draining : arrived);
  assign take           = take_valid_i && take_ready_o;
  assign close          = take && take_last_i;
  assign extent_ready_o = !open_q || close;

  always_comb begin
    if (asked && draining) pop_o = LevelBits'(level_i != '0);
    else if (take && !faulty) pop_o = take_last_i ? words_touched : words_finished;
    else pop_o = '0;
  end

  // Every word of a region is popped, so that is where its bus errors are seen.
  logic [Slots-1:0] failed_in_order;
  assign failed_in_order = Slots'({failed_i, failed_i} >> slot_q);
  assign bus_error_d     = bus_error_q || (failed_in_order & ~({Slots{1'b1}} << pop_o)) != '0;

  always_ff @(posedge clk_i) begin
    if (extent_ready_o) begin
      open_q      <= extent_valid_i;
      offset_q    <= OffsetBits'(extent_i.first_bit);
      last_byte_q <= extent_i.last_byte;
      fault_q     <= StreamOk;
      bus_error_q <= 1'b0;
    end else if (asked) begin
      if (take) offset_q <= reach[OffsetBits-1:0];
      last_byte_q <= last_byte_q - 31'(pop_o) * 31'(WordBits / 8);
      fault_q     <= fault_d;
      bus_error_q <= bus_error_d;
    end
    slot_q <= slot_q + SlotBits'(pop_o);
    if (!rst_ni) begin
      open_q <= 1'b0;
      slot_q <= '0;
    end
  end

  // The slots form a ring of chunks, so a window lies in one even and one odd chunk. Merging those
  // gives it as a smaller ring, in far fewer multiplexers than shifting would take.
  logic [Chunks/2-1:0][1:0][ChunkBits-1:0] pairs;
  assign pairs = words_i;

  function automatic logic [ChunkBits-1:0] ring_at(int unsigned position);
    int unsigned chunk = position / ChunkBits;
    logic [ChunkBits-1:0] even = pairs[(chunk+1)%Chunks/2][0];
    logic [ChunkBits-1:0] odd = pairs[chunk/2][1];
    logic [ChunkBits-1:0] from_odd =
        {ChunkBits{1'b1}} << (position % ChunkBits & -Granule) ^ {ChunkBits{!chunk[0]}};
    return odd & from_odd | even & ~from_odd;
  endfunction

  // The same again gives a part, which then only needs rotating.
  function automatic logic [PartBits-1:0] part_at(logic [Parts-1:0][PartBits-1:0] ring,
                                                  int unsigned position);
    int unsigned chunk = position / PartBits;
    int unsigned coarse = position % PartBits & -Granule;
    logic [PartBits-1:0] even = ring[(chunk+1)%Parts&~1];
    logic [PartBits-1:0] odd = ring[(chunk|1)%Parts];
    logic [PartBits-1:0] from_odd = {PartBits{1'b1}} << coarse ^ {PartBits{!chunk[0]}};
    logic [PartBits-1:0] merged = Parts == 1 ? ring[0] : odd & from_odd | even & ~from_odd;
    logic [2*PartBits-2:0] twice = (2 * PartBits - 1)'({merged, merged});
    return twice[(Aligned ? coarse : position % PartBits)+:PartBits];
  endfunction

  always_ff @(posedge clk_i) begin
    if (take && (take_bits_i != '0 || !Lazy)) begin
      automatic logic [ChunkBits-1:0] ring = ring_at(32'({slot_q, offset_q}));
      for (int unsigned p = 0; p < Parts; p++) begin
        automatic int unsigned start = p == 0 ? 0 : 32'(take_starts_i[p*TakeBits+:TakeBits]);
        window_o[p*ShownBits+:ShownBits] <=
            ShownBits'(part_at(ring, 32'({slot_q, offset_q}) + start));
      end
    end
    if (take) status_o <= bus_error_d ? StreamBusError : fault_d;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && asked) begin
      TakeFitsWindow : assert (32'(offset_q) % Granule + 32'(take_bits_i) <= WindowBits);
      TakeStartsOnGranule : assert (!Aligned || 32'(offset_q) % Granule == 0);
    end
  end

  logic unused_first_bit;  // on buses narrower than the widest
  assign unused_first_bit = ^extent_i.first_bit;
endmodule
