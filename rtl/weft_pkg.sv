// Types that weft's modules share: AXI4 fields and the stream format of docs/format.md.
package weft_pkg;

  localparam int unsigned AxiIdBits = 4;
  localparam int unsigned AxiPageBytes = 4096;  // no burst crosses a multiple of this
  localparam logic [1:0] AxiBurstIncr = 2'b01;

  typedef logic [AxiIdBits-1:0] axi_id_t;

  typedef enum logic [1:0] {
    AxiOkay   = 2'b00,
    AxiExOkay = 2'b01,
    AxiSlvErr = 2'b10,
    AxiDecErr = 2'b11
  } axi_resp_e;

  // The payload of the AR or the AW channel.
  typedef struct packed {
    axi_id_t     id;
    logic [31:0] addr;
    logic [7:0]  len;
    logic [2:0]  size;
    logic [1:0]  burst;
  } axi_addr_t;

  function automatic logic axi_failed(logic [1:0] resp);
    return resp inside {AxiSlvErr, AxiDecErr};
  endfunction

  localparam logic [3:0] StreamVersion = 4'd1;
  localparam logic [3:0] SchemeRaw = 4'd0;
  localparam logic [3:0] SchemeHeaderBody = 4'd1;
  localparam logic [3:0] SchemeClassOffset = 4'd2;

  typedef enum logic [2:0] {
    StreamOk            = 3'd0,
    StreamBadDescriptor = 3'd1,
    StreamBusError      = 3'd2,
    StreamBadHeader     = 3'd3,
    StreamTruncated     = 3'd4,
    StreamTrailing      = 3'd5
  } stream_status_e;

  // The longest legal descriptor.
  localparam int unsigned DescriptorWords = 16;

  // Word 0 of a descriptor.
  typedef struct packed {
    logic [11:0] options;
    logic [3:0]  subset_log2;
    logic [3:0]  parameter_count;
    logic [3:0]  region_count;
    logic [3:0]  scheme;
    logic [3:0]  version;
  } format_t;

  typedef struct packed {
    logic [2:0]  first_bit;
    logic [28:0] bytes;
    logic [31:0] addr;
  } region_t;

  // A descriptor as it lies in memory, word 0 lowest. Words past its own length are ignored.
  typedef struct packed {
    logic [DescriptorWords-3:0][31:0] words;  // the parameters, then the regions
    logic [31:0]                      subsets;
    format_t                          format;
  } descriptor_t;

  // Each wraps at 2^32.
  typedef struct packed {
    logic [31:0] bytes;          // read from the bus, in whole words
    logic [31:0] cycles;         // with a stream in progress
    logic [31:0] input_stalls;   // of those, the ones with no output to offer
    logic [31:0] output_stalls;  // of those, the ones whose output was not taken
  } fetch_counters_t;

endpackage
