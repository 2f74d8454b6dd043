// Judges a descriptor by docs/format.md, and splits it into a job and a region per channel.
module weft_descriptor_parser
  import weft_pkg::*;
  import weft_fetch_pkg::*;
#(
  parameter  int unsigned SubsetSize  = 8,
  parameter  int unsigned HeaderBits  = 3,
  parameter  bit          ClassOffset = 1'b1,
  localparam int unsigned Channels    = channels_for(ClassOffset)
) (
  input  logic                   clk_i,
  input  logic                   enable_i,   // the outputs follow in the next cycle
  input  descriptor_t            desc_i,
  output job_t                   job_o,
  output region_t [Channels-1:0] regions_o,  // empty where nothing is to be read
  output widths_t                widths_o,   // these two only for class-offset
  output bases_t                 bases_o
);
  localparam int unsigned SubsetLog2 = $clog2(SubsetSize);
  localparam int unsigned EntryBits = 12;
  localparam int unsigned TableBits = 16 * EntryBits;
  typedef region_t [Channels-1:0] regions_t;

  format_t format;
  logic [15:0][EntryBits-1:0] entries;
  assign format  = desc_i.format;
  assign entries = desc_i.words[5:0];

  function automatic int unsigned table_words(int unsigned class_bits);
    return ((EntryBits << class_bits) + 31) / 32;
  endfunction

  function automatic coding_t coding_of();
    coding_t coding = '0;
    coding.raw     = format.scheme == SchemeRaw;
    coding.omitted = format.options[6:4];
    if (ClassOffset && format.scheme == SchemeClassOffset) begin
      coding.classed    = 1'b1;
      coding.groups     = format.options[7:4] == '0 ? '0 : 2'(format.options[5:4] - 2'd2);
      coding.masked     = format.options[8];
      coding.class_bits = format.options[2:0];
    end
    return coding;
  endfunction

  // The regions in their stored order.
  function automatic regions_t stored_regions(logic classed);
    regions_t stored = desc_i.words[2*Channels-1:0];
    for (int unsigned c = 0; c <= 4; c++) begin
      if (classed && format.options[2:0] == 3'(c)) begin
        stored = desc_i.words[table_words(c)+:2*Channels];
      end
    end
    return stored;
  endfunction

  function automatic logic common_legal(regions_t stored, logic [Channels-1:0] used);
    logic legal = format.version == StreamVersion && format.subset_log2 == 4'(SubsetLog2) &&
                  format.region_count == 4'($countones(used)) &&
                  desc_i.subsets != '0 && desc_i.subsets >> (29 - SubsetLog2) == '0;
    for (int unsigned r = 0; r < Channels; r++) begin
      if (4'(r) < format.region_count) begin
        legal &= 33'(stored[r].addr) + 33'(stored[r].bytes) <= 33'h1_0000_0000;
      end
    end
    return legal;
  endfunction

  function automatic logic table_legal();
    logic legal = 1'b0;
    for (int unsigned c = 0; c <= 4; c++) begin
      logic [TableBits-1:0] stored = ~({TableBits{1'b1}} << 32 * table_words(c));
      logic [TableBits-1:0] fields = {16{12'h7ff}} & ~({TableBits{1'b1}} << (EntryBits << c));
      if (format.options[3:0] == 4'(c)) begin
        legal = format.parameter_count == 4'(table_words(c)) && (entries & stored & ~fields) == '0;
      end
    end
    return legal;
  endfunction

  function automatic logic scheme_legal(logic [2:0] first_bit_0, logic [2:0] first_bit_1);
    logic [3:0] middle = format.options[7:4];
    case (format.scheme)
      SchemeRaw: return format.parameter_count == '0 && format.options == '0 && first_bit_0 == '0;
      SchemeHeaderBody:
        return format.parameter_count == '0 && format.options[3:0] == 4'(HeaderBits) &&
               (HeaderBits == 3 ? middle inside {[4'd1 : 4'd7]} : middle == '0) &&
               format.options[11:8] == '0 && 32'(first_bit_1) % SubsetSize == '0;
      SchemeClassOffset:
        return ClassOffset && table_legal() && middle inside {4'd0, [4'd3 : 4'd5]} &&
               format.options[11:9] == '0 && (format.options != '0 || entries[0][10:8] != '0);
      default: return 1'b0;
    endcase
  endfunction

  // Region 0's length follows from S. Checking it here spares decoding a junk S for ever. For
  // class-offset the bound of a bit per 32 positions serves, and the decoder finds the rest.
  function automatic stream_status_e verdict_on(logic [28:0] bytes, logic [2:0] first_bit);
    logic [31:0] positions = desc_i.subsets * SubsetSize;
    logic [31:0] header_bits = desc_i.subsets * HeaderBits + 32'(first_bit);
    logic [31:0] needed = format.scheme == SchemeRaw ? positions : (header_bits + 7) / 8;
    if (ClassOffset && format.scheme == SchemeClassOffset) begin
      return 32'(bytes) < positions / 256 ? StreamTruncated : StreamOk;
    end
    return 32'(bytes) < needed ? StreamTruncated : 32'(bytes) > needed ? StreamTrailing : StreamOk;
  endfunction

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      automatic coding_t coding = coding_of();
      automatic logic headed = coding.classed ? coding.class_bits != '0 : !coding.raw;
      automatic logic [Channels-1:0] used =
          Channels'({coding.groups != '0, coding.masked, headed, 1'b1});
      automatic regions_t stored = stored_regions(coding.classed);
      automatic logic legal = common_legal(stored, used) &&
                              scheme_legal(stored[0].first_bit, stored[1].first_bit);
      job_o.coding      <= coding;
      job_o.last_subset <= SubsetCountBits'(desc_i.subsets - 1);
      job_o.verdict     <= legal ? verdict_on(stored[0].bytes, stored[0].first_bit)
                                 : StreamBadDescriptor;
      for (int c = Channels - 1; c >= 0; c--) begin
        regions_o[c] <= legal && used[c] ? stored[0] : '0;
        if (used[c]) stored >>= $bits(region_t);
      end
      for (int unsigned k = 0; k < 16; k++) begin
        widths_o[k] <= ClassOffset ? 4'(entries[k][10:8]) : '0;
        bases_o[k]  <= ClassOffset ? entries[k][7:0] : '0;
      end
    end
  end
endmodule
