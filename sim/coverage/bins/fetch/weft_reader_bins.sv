// Bins for each channel's bit reader: the sizes of its takes, and how its regions end.
module weft_reader_bins
  import weft_pkg::*;
(
  input logic clk_i, rst_ni, asked, take, close, draining, faulty, bus_error_d,
  input stream_status_e fault_d,
  input logic nothing, whole_window, ends_word
);
  always_ff @(posedge clk_i) begin
    if (rst_ni && asked) begin
      TakeOfNothing : cover (take && !faulty && nothing);
      TakeOfWholeWindow : cover (take && !faulty && whole_window);
      TakeEndsWord : cover (take && !faulty && !nothing && ends_word);
      TakeWaitsForData : cover (!take && !faulty);
      ErrorDropsWords : cover (draining);
    end
    if (rst_ni && close) begin
      ErrorTruncated : cover (fault_d == StreamTruncated && !bus_error_d);
      ErrorTrailing : cover (fault_d == StreamTrailing && !bus_error_d);
      ErrorOnBus : cover (!faulty && bus_error_d);
      ErrorOnBusAndInLength : cover (faulty && bus_error_d);
    end
  end
endmodule

bind weft_bit_reader weft_reader_bins u_bins (
  .nothing     (take_bits_i == 0),
  .whole_window(take_bits_i == TakeBits'(WindowBits)),
  .ends_word   (reach[OffsetBits-1:0] == 0),
  .*
);
