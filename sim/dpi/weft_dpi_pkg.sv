// weft's golden model inside a simulation, through IEEE 1800 DPI-C (docs/cosimulation.md).
//
// A model has a memory and a queue of streams. A function that returns `bit` gives 1 for success;
// after 0, weft_message() says why. Models share nothing.
package weft_dpi_pkg;

  localparam int WeftMaxLanes = 128;

  // The values of a descriptor's scheme field.
  localparam int WeftRaw = 0, WeftHeaderBody = 1, WeftClassOffset = 2, WeftPlugin = 14;

  // Rounding modes.
  localparam int WeftRoundDouble = 0, WeftRoundSingle = 1, WeftRoundEven = 2;

  // Makes a model of a design that decodes `schemes` (a bit for each) with this m and h; 0 stands
  // for all that there are. It predicts bad-descriptor for any other stream.
  import "DPI-C" weft_dpi_create =
      function chandle weft_create(input int schemes, input int subset_size, input int header_bits);
  import "DPI-C" weft_dpi_destroy = function void weft_destroy(input chandle model);
  import "DPI-C" weft_dpi_message = function string weft_message(input chandle model);

  // Adds a format of your own, as scheme WeftPlugin.
  import "DPI-C" weft_dpi_load_plugin =
      function bit weft_load_plugin(input chandle model, input string path);

  // Replaces the memory with zeros at these addresses. A region outside them is a bus error.
  import "DPI-C" weft_dpi_set_memory =
      function bit weft_set_memory(input chandle model, input int unsigned base,
                                   input int unsigned bytes);
  import "DPI-C" weft_dpi_write_byte =
      function bit weft_write_byte(input chandle model, input int unsigned address,
                                   input byte unsigned value);
  // 0 to 255, or -1 outside the memory.
  import "DPI-C" weft_dpi_read_byte =
      function int weft_read_byte(input chandle model, input int unsigned address);

  // Stimulus: add deltas, then encode them all into the memory from `address`. Only a plug-in cares
  // about `rows`. The stream's descriptor can then be read a word at a time.
  import "DPI-C" weft_dpi_add_delta =
      function bit weft_add_delta(input chandle model, input byte delta);
  import "DPI-C" weft_dpi_add_random_deltas =
      function bit weft_add_random_deltas(input chandle model, input longint unsigned seed,
                                          input int subsets, input int subset_size);
  import "DPI-C" weft_dpi_encode =
      function bit weft_encode(input chandle model, input int scheme, input int subset_size,
                               input int header_bits, input int rows, input int unsigned address);
  import "DPI-C" weft_dpi_descriptor_words =
      function int weft_descriptor_words(input chandle model);
  import "DPI-C" weft_dpi_descriptor_word =
      function int unsigned weft_descriptor_word(input chandle model, input int index);

  // Gives the model each descriptor word that the design gets. The last word queues the stream,
  // which is decoded from the memory as it is then.
  import "DPI-C" weft_dpi_push_descriptor =
      function bit weft_push_descriptor(input chandle model, input int unsigned word);
  import "DPI-C" weft_dpi_pending = function int weft_pending(input chandle model);

  // Checks the next `subsets` of the oldest stream. Delta i is byte i, and subset s has flag s.
  // Other lanes are don't-care, and so is all data of a stream that ends in an error.
  import "DPI-C" weft_dpi_check_beat =
      function bit weft_check_beat(input chandle model, input logic [8*WeftMaxLanes-1:0] deltas,
                                   input logic [WeftMaxLanes/4-1:0] empty, input int subsets);
  // Instead, for a scoreboard of your own: takes up to `subsets`, and returns how many there were.
  import "DPI-C" weft_dpi_next_beat =
      function int weft_next_beat(input chandle model, input int subsets,
                                  output bit [8*WeftMaxLanes-1:0] deltas,
                                  output bit [WeftMaxLanes/4-1:0] empty);

  // The status of the oldest stream, or -1 if there is none.
  import "DPI-C" weft_dpi_status = function int weft_status(input chandle model);
  // Checks the status, and that a good stream was delivered whole. Drops the stream either way.
  import "DPI-C" weft_dpi_check_end =
      function bit weft_check_end(input chandle model, input logic [7:0] status);

  // clamp(accumulator * mantissa * 2^(shift - 31) + zero_point), or -2^31 if the mantissa is
  // negative, the shift is outside -31 to 30, or the rounding mode is unknown.
  import "DPI-C" pure weft_dpi_requantise =
      function int weft_requantise(input int accumulator, input int mantissa, input int shift,
                                   input int rounding, input int zero_point, input int low,
                                   input int high);

endpackage
