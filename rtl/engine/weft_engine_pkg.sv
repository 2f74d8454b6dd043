// The register map and command format (docs/accelerator.md), and the types between the engine's
// blocks. A test holds the first two to cmodel/include/weft/registers.h.
package weft_engine_pkg;

  localparam logic [31:0] AcceleratorId = 32'h77656601;
  localparam int unsigned MaxTaps = 128;
  localparam int unsigned DrainCycles = 4;
  localparam int unsigned SubsetSize = 8;

  typedef enum logic [7:0] {
    RegisterId          = 8'h00,
    RegisterSizes       = 8'h04,
    RegisterControl     = 8'h08,
    RegisterStatus      = 8'h0c,
    RegisterJob         = 8'h10,
    RegisterCycles      = 8'h40,
    RegisterMacCycles   = 8'h44,
    RegisterWeightBeats = 8'h48,
    RegisterReadBeats   = 8'h4c,
    RegisterWriteBeats  = 8'h50
  } register_e;

  // 1 to 5 are weft_pkg::stream_status_e.
  localparam logic [3:0] ResultOk = 4'h0;
  localparam logic [3:0] ResultReadError = 4'h8;
  localparam logic [3:0] ResultWriteError = 4'h9;
  localparam logic [3:0] ResultBadCommand = 4'ha;
  localparam logic [3:0] ResultAborted = 4'hb;

  localparam logic [2:0] OpcodeTap = 3'h1;
  localparam logic [2:0] OpcodeStream = 3'h2;
  localparam logic [2:0] OpcodeDepthwise = 3'h3;
  localparam logic [2:0] OpcodeCompute = 3'h4;

  localparam logic [1:0] RoundDouble = 2'd0;
  localparam logic [1:0] RoundEven = 2'd2;

  typedef struct packed {
    logic [7:0] unused;
    logic [3:0] tile_pixels;
    logic [3:0] ring_subsets;
    logic [3:0] buffer_slots;
    logic [3:0] group_filters;
    logic [3:0] block_pixels;
    logic [3:0] subset_size;
  } sizes_t;

  typedef struct packed {
    logic [28:0] unused;
    logic        acknowledge;
    logic        stop;
    logic        start;
  } control_t;

  typedef struct packed {
    logic [23:0] unused1;
    logic [3:0]  result;
    logic [1:0]  unused0;
    logic        done;
    logic        busy;
  } status_t;

  typedef struct packed {
    logic [27:0] unused;
    logic        double_buffered;
    logic        is_signed;
    logic [1:0]  rounding;
    logic [7:0]  out_max;
    logic [7:0]  out_min;
    logic [7:0]  out_zero_point;
    logic [7:0]  in_zero_point;
    logic [15:0] plane;
    logic [15:0] pitch;
    logic [31:0] out_row_step;
    logic [31:0] out_column_step;
    logic [31:0] in_row_step;
    logic [31:0] in_column_step;
    logic [31:0] compute_words;
    logic [31:0] compute_list;
    logic [31:0] load_words;
    logic [31:0] load_list;
  } job_t;

  typedef struct packed {
    logic [31:0] address;
    logic [11:0] unused1;
    logic [19:0] bytes;
    logic [15:0] columns;
    logic [15:0] rows;
    logic [10:0] unused0;
    logic        publish;
    logic        fill;
    logic [2:0]  first_byte;
    logic [15:0] slot;
  } load_t;

  typedef struct packed {
    logic [15:0] offset;
    logic        unused1;
    logic [6:0]  index;
    logic [4:0]  unused0;
    logic [2:0]  opcode;
  } tap_t;

  typedef struct packed {
    logic [31:0] filters;
    logic [15:0] subsets;
    logic [7:0]  taps;
    logic        unused;
    logic [1:0]  skip;
    logic        rewind;
    logic        keep;
    logic [2:0]  opcode;
  } stream_t;

  typedef struct packed {
    logic [11:0] step;
    logic [11:0] first;
    logic [7:0]  first_run;
    logic [7:0]  run;
    logic [7:0]  filters;
    logic [7:0]  taps;
    logic [4:0]  unused;
    logic [2:0]  opcode;
  } depthwise_t;

  typedef struct packed {
    logic [31:0] address;
    logic [11:0] columns;
    logic [11:0] rows;
    logic [7:0]  blocks;
    logic [15:0] slot;
    logic [7:0]  filters;
    logic [1:0]  unused;
    logic        retire;
    logic        suspend;
    logic        resume;
    logic [2:0]  opcode;
  } compute_t;

  typedef struct packed {
    logic [15:0] unused2;
    logic [7:0]  zero_point;
    logic [1:0]  unused1;
    logic [5:0]  shift;
    logic        unused0;
    logic [30:0] mantissa;
    logic [31:0] bias;
  } filter_t;

  // AXI IDs. Those below belong to the fetch core.
  localparam weft_pkg::axi_id_t IdLoadList = 4'd8;
  localparam weft_pkg::axi_id_t IdComputeList = 4'd9;
  localparam weft_pkg::axi_id_t IdActivations = 4'd10;

  // Read masters on the bus port, the most urgent first.
  localparam int unsigned Readers = 4;
  localparam int unsigned ReaderLoadList = 0;
  localparam int unsigned ReaderComputeList = 1;
  localparam int unsigned ReaderWeights = 2;
  localparam int unsigned ReaderActivations = 3;

  typedef logic [15:0] slot_t;  // an address in the activation buffer, modulo its size
  typedef logic [SubsetSize-1:0][7:0] subset_t;  // deltas, or a slot's activations
  typedef logic [SubsetSize-1:0][8:0] operands_t;  // weights minus their zero point
  typedef logic signed [19:0] dot_t;  // of those and a slot

  // What the picker or the depthwise store found: a subset, the end of a filter, or both.
  typedef struct packed {
    subset_t    deltas;
    slot_t      plane;  // the subset's place among those of its tap
    logic [6:0] tap;
    logic       found;
    logic       last;
  } pick_t;

  // An entry of the weight ring.
  typedef struct packed {
    logic    last;    // of its filter
    slot_t   offset;  // from a pixel's first slot to the one that these deltas multiply
    subset_t deltas;
  } entry_t;

  // Where a quarter of a block of results goes in the output buffer.
  typedef struct packed {
    logic       half;
    logic [7:0] filter;
    logic [7:0] block;
    logic [1:0] quarter;
    logic       last;     // of its COMPUTE command
  } place_t;

  // What becomes of one filter's sums for one block of pixels.
  typedef struct packed {
    place_t      place;
    logic        resume;
    logic        suspend;
    logic [5:0]  shift;
    logic [30:0] mantissa;
    logic [31:0] bias;
  } block_t;

  // A rectangle of results to write.
  typedef struct packed {
    logic [7:0]  filters;
    logic [11:0] rows;
    logic [11:0] columns;
    logic [31:0] address;
  } store_t;

  function automatic weft_pkg::axi_addr_t axi_burst(weft_pkg::axi_id_t id, logic [31:0] addr,
                                                    logic [7:0] len, int unsigned bus_bytes);
    return '{id: id, addr: addr, len: len, size: 3'($clog2(bus_bytes)),
             burst: weft_pkg::AxiBurstIncr};
  endfunction

endpackage
