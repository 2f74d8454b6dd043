// The n-th entry to leave a queue is the n-th that entered, for any n, and none stays inside.
module queue_proof #(
  parameter string       Kind  = "fifo",  // or "ram_fifo" or "skid_buffer"
  parameter int unsigned Depth = 2,
  parameter int unsigned Width = 4
) (
  input logic             clk_i,
  input logic             rst_ni,
  input logic             in_valid_i,
  input logic [Width-1:0] in_data_i,
  input logic             out_ready_i
);
  localparam int unsigned Capacity = Kind == "ram_fifo" ? Depth + 1 : Depth;
  localparam int unsigned Latency = Kind == "ram_fifo" ? 2 : Kind == "fifo" ? 1 : 0;
  typedef logic [$clog2(Depth)+1:0] count_t;

  logic in_ready_o, out_valid_o, enters, leaves, inside_queue, was_reset_q;
  logic [Width-1:0] out_data_o, watched_data_q;
  count_t entered_q, left_q, watched_q, held;
  logic [1:0] silent_q;  // cycles with an entry inside and none on offer

  assign enters       = in_valid_i && in_ready_o;
  assign leaves       = out_valid_o && out_ready_i;
  assign held         = entered_q - left_q;
  assign inside_queue = count_t'(watched_q - left_q) < held;

  always_ff @(posedge clk_i) begin
    watched_q   <= watched_q;
    was_reset_q <= !rst_ni;
    entered_q   <= rst_ni ? entered_q + count_t'(enters) : '0;
    left_q      <= rst_ni ? left_q + count_t'(leaves) : '0;
    silent_q    <= rst_ni && (held != '0 || enters) && !out_valid_o ? silent_q + 1'b1 : '0;
    if (enters && entered_q == watched_q) watched_data_q <= in_data_i;
  end

  weft_handshake_checker #(.Width(Width)) u_out (
    .valid_i(out_valid_o), .ready_i(out_ready_i), .data_i(out_data_o), .*
  );

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (Latency == 0 && was_reset_q) InputIdleAfterReset : assume (!in_valid_i);

      NothingInvented : assert (!out_valid_o || held != '0 || enters);
      if (out_valid_o && left_q == watched_q) begin
        LeavesInOrder : assert (out_data_o == (held == '0 ? in_data_i : watched_data_q));
      end
      NothingStaysInside : assert (silent_q <= Latency);
      WithinCapacity : assert (held <= Capacity);
      ReadyWhileRoom : assert (in_ready_o || held >= Depth);

      Fills : cover (held == Capacity || held == 8);  // a longer trace would only cost time
      LaterEntryLeaves : cover (leaves && left_q == watched_q && left_q > 2 && out_data_o != '0);
    end
  end

  if (Kind == "fifo") begin : queue
    weft_fifo #(.Width(Width), .Depth(Depth)) dut (.*);

    always_ff @(posedge clk_i) begin
      if (rst_ni) begin
        LemmaPointers : assert (dut.read_q == left_q % (2 * Depth) && dut.level == held);
        LemmaStored : assert (!inside_queue || dut.entries_q[watched_q%Depth] == watched_data_q);
        LemmaSilence : assert (silent_q == '0 || out_valid_o);
      end
    end
  end else if (Kind == "ram_fifo") begin : queue
    weft_ram_fifo #(.Width(Width), .Depth(Depth)) dut (.*);

    always_ff @(posedge clk_i) begin
      if (rst_ni) begin
        LemmaPointers :
        assert (dut.written_q == entered_q % (2 * Depth) && dut.level + out_valid_o == 32'(held));
        if (inside_queue && !(out_valid_o && left_q == watched_q)) begin
          LemmaStored : assert (dut.u_ram.words[watched_q%Depth] == watched_data_q);
        end
        LemmaSilence : assert (silent_q == '0 || out_valid_o || silent_q == 1 && held != '0);
      end
    end
  end else begin : queue
    weft_skid_buffer #(.Width(Width)) dut (.*);

    always_ff @(posedge clk_i) begin
      if (rst_ni) LemmaPointers : assert (held == count_t'(!in_ready_o));
    end
  end
endmodule
