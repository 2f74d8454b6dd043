// What docs/format.md says of descriptors, in its order, for m = 8 and h = 3.
package format_pkg;
  import weft_pkg::*;
  import weft_fetch_pkg::*;

  localparam int unsigned M = 8, H = 3;

  typedef logic [15:0][31:0] words_t;

  typedef struct packed {
    logic       reserved;
    logic [2:0] width;
    logic [7:0] base;
  } entry_t;
  typedef entry_t [15:0] table_t;

  function automatic region_t region_of(words_t words, logic [3:0] r);
    logic [3:0] at = 4'd2 + words[0][15:12] + 4'd2 * r;
    return '{addr: words[at], bytes: words[at+4'd1][28:0], first_bit: words[at+4'd1][31:29]};
  endfunction

  // The layers that have a region, by AXI ID (docs/fetch-unit.md).
  function automatic logic [3:0] layers_of(words_t words);
    case (words[0][7:4])
      0:       return 4'b0001;
      1:       return 4'b0011;
      default: return {words[0][27:24] != 0, words[0][28], words[0][23:20] != 0, 1'b1};
    endcase
  endfunction

  function automatic logic class_offset_legal(words_t words);
    logic [3:0] c = words[0][23:20], g = words[0][27:24];
    logic [3:0] parameters = c == 4 ? 6 : c == 3 ? 3 : c == 2 ? 2 : 1;
    logic [191:0] bits = words[7:2];
    logic legal = c <= 4 && (g == 0 || g == 3 || g == 4 || g == 5) && words[0][31:29] == 0 &&
                  words[0][15:12] == parameters;
    for (int unsigned i = 0; i < 192; i++) begin
      if (i / 32 < parameters && (i % 12 == 11 || i / 12 >= 1 << c) && bits[i]) legal = 1'b0;
    end
    return legal && !(c == 0 && g == 0 && !words[0][28] && bits[10:8] == 0);
  endfunction

  function automatic logic is_legal(words_t words);
    region_t first = region_of(words, 0), second = region_of(words, 1);
    logic legal = words[0][3:0] == 1 && words[0][19:16] == $clog2(M) && words[1] != 0 &&
                  words[1] < 2 ** 29 / M && words[0][11:8] == $countones(layers_of(words));
    for (int unsigned r = 0; r < 4; r++) begin
      region_t region = region_of(words, 4'(r));
      if (r < words[0][11:8] && 64'(region.addr) + 64'(region.bytes) > 64'd1 << 32) legal = 1'b0;
    end
    case (words[0][7:4])
      0: return legal && words[0][15:12] == 0 && words[0][31:20] == 0 && first.first_bit == 0;
      1:
      return legal && words[0][15:12] == 0 && words[0][23:20] == H && words[0][27:24] >= 1 &&
             words[0][27:24] <= 7 && words[0][31:28] == 0 && second.first_bit == 0;
      2: return legal && class_offset_legal(words);
      default: return 1'b0;
    endcase
  endfunction

  // What an AXI ID may read for a descriptor. Regions are numbered from the highest ID.
  function automatic region_t region_for(words_t words, int unsigned id);
    logic [3:0] layers = layers_of(words);
    if (!is_legal(words) || !layers[id]) return '0;
    return region_of(words, 4'($countones(layers >> (id + 1))));
  endfunction

  // The rule of the decoder's job port: asserted of the parser, and assumed by the decoder.
  function automatic logic is_parsed(job_t job);
    coding_t coding = job.coding;
    if (coding.classed) return !coding.raw && (job.verdict != StreamOk || coding.class_bits <= 4);
    return coding.groups == '0 && !coding.masked && coding.class_bits == '0;
  endfunction
endpackage
