// Bins for every queue of either kind.
module weft_queue_bins (
  input logic clk_i, rst_ni, in_valid_i, in_ready_o, out_valid_o, out_ready_i
);
  logic was_valid_q;

  always_ff @(posedge clk_i) begin
    was_valid_q <= rst_ni && out_valid_o;
    if (rst_ni) begin
      QueueFull : cover (!in_ready_o);
      QueueEmptied : cover (was_valid_q && !out_valid_o);
      QueueWrittenWhileRead : cover (in_valid_i && in_ready_o && out_valid_o && out_ready_i);
    end else begin
      QueueResetWithEntries : cover (was_valid_q);
    end
  end
endmodule

bind weft_fifo weft_queue_bins u_bins (.*);
bind weft_ram_fifo weft_queue_bins u_bins (.*);
