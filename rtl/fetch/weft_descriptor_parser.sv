// Judges a descriptor by docs/format.md, and splits it into a job and a region per channel.
module weft_descriptor_parser
  import weft_pkg::*;
  import weft_fetch_pkg::*;
#(
  parameter int unsigned SubsetSize = 8,
  parameter int unsigned HeaderBits = 3
) (
  input  logic                   clk_i,
  input  logic                   enable_i,  // the outputs follow in the next cycle
  input  descriptor_t            desc_i,
  output job_t                   job_o,
  output region_t [Channels-1:0] regions_o  // empty where nothing is to be read
);
  localparam int unsigned SubsetLog2 = $clog2(SubsetSize);

  function automatic logic addressable(logic [31:0] addr, logic [28:0] bytes);
    return 33'(addr) + 33'(bytes) <= 33'h1_0000_0000;
  endfunction

  format_t format;
  region_t first, second;
  logic [3:0] omitted;
  assign format  = desc_i.format;
  assign first   = desc_i.words[1:0];
  assign second  = desc_i.words[3:2];
  assign omitted = format.options[7:4];

  logic common_legal, raw_legal, header_body_legal, raw, legal;
  assign common_legal = format.version == StreamVersion && format.parameter_count == '0 &&
                        format.subset_log2 == 4'(SubsetLog2) &&
                        desc_i.subsets != '0 && desc_i.subsets >> (29 - SubsetLog2) == '0 &&
                        addressable(first.addr, first.bytes);
  assign raw_legal = format.region_count == 4'd1 && format.options == '0 && first.first_bit == '0;
  assign header_body_legal = format.scheme == SchemeHeaderBody && format.region_count == 4'd2 &&
                             format.options[3:0] == 4'(HeaderBits) && format.options[11:8] == '0 &&
                             (HeaderBits == 3 ? omitted inside {[4'd1 : 4'd7]} : omitted == '0) &&
                             32'(second.first_bit) % SubsetSize == '0 &&
                             addressable(second.addr, second.bytes);
  assign raw = format.scheme == SchemeRaw;
  assign legal = common_legal && (raw ? raw_legal : header_body_legal);

  // Region 0's length follows from S. Checking it here spares decoding a junk S for ever.
  logic [31:0] header_bits, needed_bytes;
  assign header_bits  = desc_i.subsets * HeaderBits + 32'(first.first_bit);
  assign needed_bytes = raw ? desc_i.subsets * SubsetSize : (header_bits + 7) / 8;

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      job_o.raw         <= raw;
      job_o.omitted     <= omitted[2:0];
      job_o.last_subset <= SubsetCountBits'(desc_i.subsets - 1);
      if (!legal) job_o.verdict <= StreamBadDescriptor;
      else if (32'(first.bytes) < needed_bytes) job_o.verdict <= StreamTruncated;
      else if (32'(first.bytes) > needed_bytes) job_o.verdict <= StreamTrailing;
      else job_o.verdict <= StreamOk;

      regions_o[PayloadChannel] <= !legal ? '0 : raw ? first : second;
      regions_o[HeaderChannel]  <= !legal || raw ? '0 : first;
    end
  end
endmodule
