// Requests the bus words of one load command. A run of bytes that starts in the word where the run
// before it ended does not request that word again, and a row without gaps is a single run.
module weft_load_requester
  import weft_engine_pkg::*;
#(
  parameter int unsigned BusBytes = 32
) (
  input  logic                clk_i,
  input  logic                rst_ni,
  input  logic                start_i,
  input  logic [31:0]         address_i,      // these four come with start_i
  input  logic [15:0]         rows_i,
  input  logic [15:0]         columns_i,
  input  logic [19:0]         bytes_i,
  input  logic [31:0]         column_step_i,
  input  logic [31:0]         row_step_i,
  input  logic                word_used_i,
  output logic                ar_valid_o,
  input  logic                ar_ready_i,
  output weft_pkg::axi_addr_t ar_o
);
  localparam int unsigned ByteBits = $clog2(BusBytes);
  localparam int unsigned BurstWords = 16;  // bursts end at multiples of this
  localparam int unsigned MostInFlight = 128;  // words; more would only delay the weights
  typedef logic [31-ByteBits:0] word_t;

  logic active_q, started_q, within_run_q;
  logic [15:0] runs_q;
  logic [19:0] last_byte_q;  // of a run; unlike a length, it cannot wrap to an empty one
  logic [7:0] in_flight_q;
  word_t after_q;  // the last word requested, plus one

  logic [31:0] address, unused_next_address;
  logic last_run, unused_row_end;
  word_t first, last, from, to;
  logic needed, run_ends, step;

  assign first    = word_t'(address >> ByteBits);
  assign last     = word_t'((address + 32'(last_byte_q)) >> ByteBits);
  assign from     = within_run_q || (started_q && first + 1'b1 == after_q) ? after_q : first;
  assign needed   = from != last + 1'b1;
  assign run_ends = !needed || (from | word_t'(BurstWords - 1)) == (last | word_t'(BurstWords - 1));
  assign to       = run_ends ? last : from | word_t'(BurstWords - 1);

  assign ar_valid_o = active_q && needed && in_flight_q < 8'(MostInFlight);
  assign ar_o       = axi_burst(IdActivations, {from, ByteBits'(0)}, 8'(to - from), BusBytes);
  assign step       = active_q && (!needed || (ar_valid_o && ar_ready_i));

  weft_rectangle u_runs (
    .clk_i,
    .start_i,
    .address_i,
    .rows_i,
    .columns_i     (runs_q),
    .column_step_i,
    .row_step_i,
    .step_i        (step && run_ends),
    .address_o     (address),
    .next_address_o(unused_next_address),
    .row_end_o     (unused_row_end),
    .last_o        (last_run)
  );

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      active_q     <= 1'b1;
      started_q    <= 1'b0;
      within_run_q <= 1'b0;
      runs_q       <= column_step_i == 32'(bytes_i) ? 16'd1 : columns_i;
      last_byte_q  <= (column_step_i == 32'(bytes_i) ? bytes_i * 20'(columns_i) : bytes_i) - 1'b1;
    end else if (step) begin
      active_q     <= !(run_ends && last_run);
      started_q    <= 1'b1;
      within_run_q <= !run_ends;
      after_q      <= to + 1'b1;
    end
    in_flight_q <= in_flight_q + (step && needed ? ar_o.len + 1'b1 : '0) - 8'(word_used_i);
    if (!rst_ni) begin
      active_q    <= 1'b0;
      in_flight_q <= '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      UsedWordWasRequested : assert (!word_used_i || in_flight_q != '0);
    end
  end
endmodule
