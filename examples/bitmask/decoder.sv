// A decoder of the format of plugin.c, for m = 8. It has the ports of examples/decoder, so the same
// benches run it. Its descriptor is: format, subsets, row length, then two regions.
module decoder (
  input  logic         clk_i,
  input  logic         rst_ni,

  input  logic         desc_valid_i,
  output logic         desc_ready_o,
  input  logic [31:0]  desc_i,

  output logic         mem_valid_o,
  input  logic         mem_ready_i,
  output logic [31:0]  mem_addr_o,
  input  logic [7:0]   mem_data_i,
  input  logic         mem_error_i,

  output logic         out_valid_o,
  input  logic         out_ready_i,
  output logic [127:0] out_deltas_o,
  output logic         out_empty_o,

  output logic         done_o,
  output logic [7:0]   status_o
);
  localparam logic [7:0] Ok = 0, BusError = 2, Truncated = 4, Trailing = 5;
  localparam logic [2:0] Gather = 0, Start = 1, Mask = 2, Values = 3, Emit = 4, Done = 5;

  logic [2:0] state_q, index_q;
  logic [31:0] subsets_q, mask_addr_q, mask_bytes_q, value_addr_q, value_bytes_q;
  logic [7:0] mask_q;  // the lanes that still wait for a value

  function automatic int lowest_lane(input logic [7:0] mask);
    lowest_lane = 0;
    for (int i = 7; i >= 0; i--) if (mask[i]) lowest_lane = i;
  endfunction

  assign desc_ready_o = state_q == Gather;
  assign mem_valid_o  = state_q == Mask || (state_q == Values && mask_q != 0 && value_bytes_q != 0);
  assign mem_addr_o   = state_q == Mask ? mask_addr_q : value_addr_q;
  assign out_valid_o  = state_q == Emit;
  assign out_empty_o  = out_deltas_o == 0;
  assign done_o       = state_q == Done;

  task automatic finish(input logic [7:0] status);
    status_o <= status;
    state_q  <= Done;
  endtask

  always @(posedge clk_i) begin
    if (!rst_ni || state_q == Done) {state_q, index_q} <= {Gather, 3'd0};
    else if (mem_valid_o && mem_ready_i && mem_error_i) finish(BusError);
    else begin
      case (state_q)
        Gather:
        if (desc_valid_i) begin
          if (index_q == 1) subsets_q <= desc_i;
          {value_bytes_q, value_addr_q, mask_bytes_q, mask_addr_q} <=
              {desc_i, value_bytes_q, value_addr_q, mask_bytes_q};
          index_q <= index_q + 1;
          if (index_q == 6) state_q <= Start;
        end
        Start:
        if (mask_bytes_q == subsets_q) state_q <= Mask;
        else finish(mask_bytes_q < subsets_q ? Truncated : Trailing);
        Mask:
        if (mem_ready_i) begin
          mask_q       <= mem_data_i;
          mask_addr_q  <= mask_addr_q + 1;
          out_deltas_o <= 0;
          state_q      <= Values;
        end
        Values:
        if (mask_q == 0) state_q <= Emit;
        else if (value_bytes_q == 0) finish(Truncated);
        else if (mem_ready_i) begin
          out_deltas_o[8*lowest_lane(mask_q)+:8] <= mem_data_i;
          mask_q        <= mask_q & (mask_q - 8'd1);
          value_addr_q  <= value_addr_q + 1;
          value_bytes_q <= value_bytes_q - 1;
        end
        default:
        if (out_ready_i) begin
          subsets_q <= subsets_q - 1;
          if (subsets_q > 1) state_q <= Mask;
          else finish(value_bytes_q == 0 ? Ok : Trailing);
        end
      endcase
    end
  end
endmodule
