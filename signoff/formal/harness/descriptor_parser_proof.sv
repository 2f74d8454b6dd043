// The parser accepts just the legal descriptors, and hands on their options and tables unchanged.
module descriptor_parser_proof
  import weft_pkg::*;
  import weft_fetch_pkg::*;
  import format_pkg::*;
(
  input logic   clk_i,
  input logic   rst_ni,
  input logic   enable_i,
  input words_t desc_i
);
  job_t job_o;
  widths_t widths_o;
  bases_t bases_o;
  weft_descriptor_parser dut (.regions_o(), .*);

  words_t words_q;
  logic loaded_q;
  always_ff @(posedge clk_i) begin
    loaded_q <= rst_ni && (loaded_q || enable_i);
    if (enable_i) words_q <= desc_i;
  end

  logic legal, table_matches;
  logic [3:0] scheme, c, g;
  logic [39:0] least_bits, least_bytes;  // of region 0; exact except under class-offset
  region_t first;
  table_t entries;
  coding_t coding;
  assign legal       = is_legal(words_q);
  assign {g, c}      = words_q[0][27:20];
  assign scheme      = words_q[0][7:4];
  assign first       = region_of(words_q, 0);
  assign entries     = words_q[7:2];
  assign coding      = job_o.coding;
  assign least_bits  = scheme == 0 ? 40'(words_q[1]) * 8 * M :
                       scheme == 1 ? 40'(words_q[1]) * H : 40'(words_q[1]) * M / 32;
  assign least_bytes = (least_bits + 40'(first.first_bit) + 7) / 8;

  always_comb begin
    table_matches = 1'b1;
    for (int unsigned k = 0; k < 16; k++) begin
      table_matches &= widths_o[k] == 4'(entries[k].width) && bases_o[k] == entries[k].base;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && loaded_q) begin
      RefusesJustTheIllegal : assert (legal == (job_o.verdict != StreamBadDescriptor));
      JobIsParsed : assert (is_parsed(job_o));
      if (legal) begin
        Count : assert (32'(job_o.last_subset) + 1 == words_q[1]);
        Scheme : assert (coding.raw == (scheme == 0) && coding.classed == (scheme == 2));
        if (scheme == 1) OmittedSize : assert (4'(coding.omitted) == g);
        if (scheme == 2) begin
          Options :
          assert (4'(coding.class_bits) == c && coding.masked == words_q[0][28] &&
                  4'(coding.groups) == (g == 0 ? 4'd0 : g - 4'd2) && table_matches);
          RefusesOnlyTheTruncated :
          assert (job_o.verdict == StreamOk ||
                  job_o.verdict == StreamTruncated && first.bytes < least_bytes);
        end else begin
          JudgesRegion0 :
          assert (job_o.verdict == (first.bytes < least_bytes ? StreamTruncated :
                                    first.bytes > least_bytes ? StreamTrailing : StreamOk));
        end
      end

      AcceptsRaw : cover (job_o.verdict == StreamOk && scheme == 0);
      AcceptsHeaderBody : cover (job_o.verdict == StreamOk && scheme == 1);
      AcceptsFourLayers : cover (job_o.verdict == StreamOk && words_q[0][11:8] == 4 && c == 4);
      Refuses : cover (!legal);
    end
  end
endmodule
