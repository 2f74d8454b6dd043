// What docs/format.md says of one subset, a position at a time. Each region comes as its bits from
// the subset's first onwards.
module subset_spec
  import weft_fetch_pkg::coding_t;
#(
  parameter int unsigned M = 8
) (
  input  coding_t            coding_i,
  input  format_pkg::table_t table_i,
  input  logic               kept_i,  // the stream has not ended
  input  logic               group_bit_i,
  input  logic [M-1:0]       mask_i,
  input  logic [2:0]         header_i,
  input  logic [4*M-1:0]     classes_i,
  input  logic [8*M-1:0]     payload_i,

  output logic [7:0]         mask_taken_o,
  output logic [7:0]         classes_taken_o,
  output logic [7:0]         payload_taken_o,
  output logic [M-1:0][7:0]  deltas_o,

  // Steps on the way, where the proof is cut.
  output logic [3:0]         planes_o,
  output logic [M-1:0]       coded_o,
  output logic [M-1:0][3:0]  class_o,
  output logic [M-1:0][2:0]  width_o
);
  function automatic logic [7:0] delta_of(logic [7:0] code);
    return code % 2 == 0 ? 8'(code / 2) : 8'(-((32'(code) + 1) / 2));
  endfunction

  always_comb begin
    {mask_taken_o, classes_taken_o, payload_taken_o, deltas_o} = '0;
    {planes_o, coded_o, class_o, width_o} = '0;
    if (kept_i && coding_i.classed) begin
      for (int unsigned i = 0; i < M; i++) begin
        coded_o[i] = coding_i.groups == '0 || group_bit_i;
        if (coded_o[i] && coding_i.masked) begin
          coded_o[i] = 1'(mask_i >> mask_taken_o);
          mask_taken_o += 8'd1;
        end
        if (coded_o[i]) begin
          class_o[i] = 4'(classes_i >> classes_taken_o) & ~(4'hf << coding_i.class_bits);
          classes_taken_o += 8'(coding_i.class_bits);
          width_o[i] = table_i[class_o[i]].width;
          deltas_o[i] = delta_of(table_i[class_o[i]].base +
                                 (8'(payload_i >> payload_taken_o) & ~(8'hff << width_o[i])));
          payload_taken_o += 8'(width_o[i]);
        end
      end
    end else if (kept_i && coding_i.raw) begin
      planes_o        = 4'd8;
      payload_taken_o = 8'(8 * M);
      deltas_o        = payload_i;
    end else if (kept_i) begin
      planes_o        = header_i < coding_i.omitted ? 4'(header_i) : 4'(header_i) + 4'd1;
      payload_taken_o = 8'(planes_o * M);
      for (int unsigned i = 0; i < M; i++) begin
        automatic logic [7:0] code;
        for (int unsigned p = 0; p < 8; p++) code[p] = p < planes_o && payload_i[p*M+i];
        deltas_o[i] = delta_of(code);
      end
    end
  end
endmodule
