// Bins for the loader: kinds of command, and the alignments of pieces in a word and in a slot.
module weft_load_bins #(
  parameter int unsigned BusBytes = 32
) (
  input logic clk_i, rst_ni, start, next_valid, active_q, buffer_free_i, fill, publish,
  input logic piece_valid_o, piece_fill_o, pixel_ends, r_ready_o,
  input logic [$clog2(BusBytes)-1:0] piece_source_o,
  input logic [2:0] piece_first_byte_o,
  input logic throttled
);
  logic copies;
  assign copies = rst_ni && piece_valid_o && !piece_fill_o;

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      LoadCopies : cover (start && !fill && !publish);
      LoadCopiesAndPublishes : cover (start && !fill && publish);
      LoadFills : cover (start && fill && !publish);
      LoadFillsAndPublishes : cover (start && fill && publish);
      LoadWaitsForBuffer : cover (next_valid && !active_q && !buffer_free_i);
      LoadWaitsForData : cover (active_q && !piece_valid_o);
      LoadLimitsItsRequests : cover (throttled);
      LoadPixelSpansWords : cover (copies && !pixel_ends);
      LoadPixelsShareWord : cover (copies && !r_ready_o);
    end
  end

  for (genvar lane = 0; lane < BusBytes; lane++) begin : g_source
    always_ff @(posedge clk_i) LoadFromByte : cover (copies && piece_source_o == lane);
  end

  for (genvar lane = 0; lane < 8; lane++) begin : g_slot_byte
    always_ff @(posedge clk_i) begin
      if (rst_ni && piece_valid_o && piece_first_byte_o == lane) begin
        LoadCopiesToByte : cover (!piece_fill_o);
        LoadFillsFromByte : cover (piece_fill_o);
      end
    end
  end
endmodule

bind weft_loader weft_load_bins #(.BusBytes(BusBytes)) u_bins (
  .fill     (next_q.fill),
  .publish  (next_q.publish),
  .throttled(u_requester.active_q && u_requester.needed && !ar_valid_o),
  .*
);
