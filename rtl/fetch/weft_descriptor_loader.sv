// Gathers the stored words of a descriptor. Word 0 says how many there are, even if they are junk.
module weft_descriptor_loader
  import weft_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        word_valid_i,
  output logic        word_ready_o,
  input  logic [31:0] word_i,
  output logic        word_last_o,   // the next word taken completes the descriptor
  output logic        desc_valid_o,
  input  logic        desc_ready_i,
  output descriptor_t desc_o
);
  logic [DescriptorWords-1:0][31:0] words_q;
  logic [5:0] index_q, last_index;

  assign desc_o       = words_q;
  assign last_index   = 6'd1 + 6'(desc_o.format.parameter_count) +
                        6'({desc_o.format.region_count, 1'b0});
  assign word_last_o  = index_q != '0 && index_q == last_index;
  assign word_ready_o = !desc_valid_o || desc_ready_i;

  always_ff @(posedge clk_i) begin
    if (desc_ready_i) desc_valid_o <= 1'b0;
    if (word_valid_i && word_ready_o) begin
      for (int unsigned w = 0; w < DescriptorWords; w++) begin
        if (index_q == 6'(w)) words_q[w] <= word_i;
      end
      index_q      <= word_last_o ? '0 : index_q + 1'b1;
      desc_valid_o <= word_last_o;
    end
    if (!rst_ni) begin
      index_q      <= '0;
      desc_valid_o <= 1'b0;
    end
  end
endmodule
