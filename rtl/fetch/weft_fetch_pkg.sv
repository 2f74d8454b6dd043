// Types that pass between the blocks of the fetch unit.
package weft_fetch_pkg;
  import weft_pkg::*;

  // A channel carries one region of each stream, and its number is its AXI ID. They count from the
  // last region, so that the largest of every scheme goes through the same deep buffer.
  localparam int unsigned PayloadChannel = 0;  // raw deltas, bodies or offsets
  localparam int unsigned HeaderChannel = 1;  // headers or classes
  localparam int unsigned MaskChannel = 2;
  localparam int unsigned GroupChannel = 3;

  function automatic int unsigned channels_for(bit class_offset);
    return class_offset ? 4 : 2;
  endfunction

  // The most that a beat takes from a channel; `header_bits` is that of header-body.
  function automatic int unsigned window_bits(int unsigned channel, int unsigned lanes,
                                              int unsigned header_bits, bit class_offset);
    case (channel)
      PayloadChannel: return 8 * lanes;
      HeaderChannel:  return class_offset ? 4 * lanes : header_bits;
      MaskChannel:    return lanes;
      GroupChannel:   return (lanes + 7) / 8;
      default:        return 0;
    endcase
  endfunction

  localparam int unsigned SubsetCountBits = 27;  // mS < 2^29 and m >= 4

  // A stream's scheme and options.
  typedef struct packed {
    logic       raw;
    logic [2:0] omitted;     // header-body: the body size
    logic       classed;     // class-offset; otherwise the fields below are 0
    logic [1:0] groups;      // 0 for none, or 4 << groups positions each
    logic       masked;
    logic [2:0] class_bits;
  } coding_t;

  // A class-offset table, by class.
  typedef logic [15:0][3:0] widths_t;  // each below 8
  typedef logic [15:0][7:0] bases_t;

  // An entry, or 0 if not `present`. Masking and folding the table takes fewer gates than
  // indexing it.
  function automatic logic [2:0] width_of(widths_t widths, logic [3:0] index, logic present);
    logic [63:0] kept = widths & 64'({3{present}}) << {index, 2'd0};
    for (int half = 32; half >= 4; half /= 2) kept |= kept >> half;
    return kept[2:0];
  endfunction

  function automatic logic [7:0] base_of(bases_t bases, logic [3:0] index, logic present);
    logic [63:0] kept = bases[7:0] & 64'({8{present && !index[3]}}) << {index[2:0], 3'd0} |
                        bases[15:8] & 64'({8{present && index[3]}}) << {index[2:0], 3'd0};
    for (int half = 32; half >= 8; half /= 2) kept |= kept >> half;
    return kept[7:0];
  endfunction

  // What the decoder needs of a descriptor.
  typedef struct packed {
    stream_status_e             verdict;      // on the descriptor alone; unless OK, decode nothing
    coding_t                    coding;
    logic [SubsetCountBits-1:0] last_subset;  // S - 1
  } job_t;

  // What travels beside a beat's data.
  typedef struct packed {
    coding_t        coding;
    logic [5:0]     subsets;
    logic           last;
    stream_status_e status;   // so far
  } beat_t;

  // Where a region lies, from the start of its first bus word.
  typedef struct packed {
    logic signed [30:0] last_byte;  // -1 if the region is empty; then it has no words
    logic [8:0]         first_bit;
  } extent_t;

  // Words that a buffer shows at once, so that `window` bits can start anywhere in the first.
  function automatic int unsigned slots_for(int unsigned window, int unsigned word_bits);
    return window <= word_bits ? 2 : 2 * window / word_bits;
  endfunction

  // A buffer that supplies `bits` a cycle, or the bus rate, at 100 cycles of latency: their words
  // for a round trip, and a burst.
  function automatic int unsigned words_for(int unsigned bits, int unsigned bus_bytes);
    int unsigned words = 110 * bits / (8 * bus_bytes) + 8;
    return words > 128 ? 128 : 2 ** $clog2(words);
  endfunction

  // The status of a stream from those of two regions, in their order.
  function automatic stream_status_e worse(stream_status_e earlier, stream_status_e later);
    return earlier == StreamOk || later == StreamBusError ? later : earlier;
  endfunction

endpackage
