// The rules of every AXI4 and AXI4-Stream channel: nothing is offered as reset ends, and an offer
// stands unchanged until it is taken.
module weft_handshake_checker #(
  parameter int unsigned Width = 1
) (
  input logic             clk_i,
  input logic             rst_ni,
  input logic             valid_i,
  input logic             ready_i,
  input logic [Width-1:0] data_i
);
  logic was_reset_q, waiting_q;
  logic [Width-1:0] offered_q;

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (was_reset_q) begin
        IdleAfterReset : assert (!valid_i);
      end
      if (waiting_q) begin
        ValidHeldUntilReady : assert (valid_i);
        StableUntilReady : assert (data_i == offered_q);
      end
    end
    was_reset_q <= !rst_ni;
    waiting_q   <= rst_ni && valid_i && !ready_i;
    if (valid_i && !ready_i) offered_q <= data_i;
  end
endmodule
