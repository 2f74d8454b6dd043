// Types that pass between the blocks of the fetch unit.
package weft_fetch_pkg;
  import weft_pkg::*;

  // A channel carries one region of each stream, and its number is its AXI ID. Regions count from
  // the last, so that the largest of every scheme goes through the same deep buffer.
  localparam int unsigned Channels = 2;
  localparam int unsigned PayloadChannel = 0;  // raw deltas, or bodies
  localparam int unsigned HeaderChannel = 1;

  localparam int unsigned SubsetCountBits = 27;  // mS < 2^29 and m >= 4

  // What the decoder needs of a descriptor.
  typedef struct packed {
    stream_status_e             verdict;      // on the descriptor alone; unless OK, decode nothing
    logic                       raw;
    logic [2:0]                 omitted;      // body size
    logic [SubsetCountBits-1:0] last_subset;  // S - 1
  } job_t;

  // Where a region lies, from the start of its first bus word.
  typedef struct packed {
    logic signed [30:0] last_byte;  // -1 if the region is empty; then it has no words
    logic [8:0]         first_bit;
  } extent_t;

  // Words that a buffer shows at once, so that `window_bits` can start anywhere in the first.
  function automatic int unsigned slots_for(int unsigned window_bits, int unsigned word_bits);
    return window_bits <= word_bits ? 2 : 2 * window_bits / word_bits;
  endfunction

  // The status of a stream from those of two regions, in their order.
  function automatic stream_status_e worse(stream_status_e earlier, stream_status_e later);
    return earlier == StreamOk || later == StreamBusError ? later : earlier;
  endfunction

endpackage
