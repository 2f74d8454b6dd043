// Executes COMPUTE. The ring holds each filter's entries until they have met every block of the
// tile; one entry a cycle goes to the MAC array, which never stalls.
module weft_sequencer
  import weft_engine_pkg::*;
#(
  parameter int unsigned Pixels       = 32,
  parameter int unsigned GroupFilters = 32,
  parameter int unsigned RingSubsets  = 1024
) (
  input  logic      clk_i,
  input  logic      rst_ni,
  input  logic      command_valid_i,
  output logic      command_ready_o,
  input  compute_t  command_i,
  input  logic      filter_valid_i,
  output logic      filter_ready_o,
  input  filter_t   filter_i,
  output logic      room_o,
  input  logic      entry_valid_i,
  input  entry_t    entry_i,
  input  logic      tile_ready_i,
  output logic      retire_o,
  output logic      store_valid_o,
  input  logic      store_ready_i,  // a half of the output buffer is free, and stays so
  output store_t    store_o,
  output logic      step_valid_o,
  output slot_t     step_slot_o,
  output operands_t step_operands_o,
  output logic      step_last_o,    // of a block; these are DrainCycles or more apart
  output block_t    block_o,        // of the latest last step
  output logic      idle_o
);
  localparam int unsigned RingBits = $clog2(RingSubsets);
  localparam int unsigned QueueDepth = 4;
  typedef logic [RingBits:0] pointer_t;

  typedef struct packed {
    logic [7:0]  zero_point;
    logic [5:0]  shift;
    logic [30:0] mantissa;
    logic [31:0] bias;
  } row_t;

  compute_t command;
  row_t row;
  logic command_valid, row_valid, filter_ends, command_ends, unused_fields;

  assign unused_fields = ^{filter_i, command.opcode, command.unused};

  weft_fifo #(
    .Width($bits(compute_t)),
    .Depth(QueueDepth)
  ) u_commands (
    .clk_i,
    .rst_ni,
    .in_valid_i (command_valid_i),
    .in_ready_o (command_ready_o),
    .in_data_i  (command_i),
    .out_valid_o(command_valid),
    .out_ready_i(command_ends),
    .out_data_o (command)
  );

  // Two groups deep, so that the list gets a whole group ahead and the next stream starts early.
  weft_ram_fifo #(
    .Width($bits(row_t)),
    .Depth(2 * GroupFilters)
  ) u_rows (
    .clk_i,
    .rst_ni,
    .in_valid_i (filter_valid_i),
    .in_ready_o (filter_ready_o),
    .in_data_i  ({filter_i.zero_point, filter_i.shift, filter_i.mantissa, filter_i.bias}),
    .out_valid_o(row_valid),
    .out_ready_i(filter_ends),
    .out_data_o (row)
  );

  pointer_t written_q, oldest_q, next_q, next;
  entry_t entry;
  logic entry_valid_q, half_q, read, issue, last_block;
  logic [7:0] filter_q, block_q;
  logic [$clog2(DrainCycles)-1:0] draining_q;

  assign issue = entry_valid_q && command_valid && row_valid && tile_ready_i &&
      (command.suspend || store_ready_i) && !(entry.last && draining_q != '0);
  assign last_block = block_q + 1'b1 == command.blocks;
  assign filter_ends = issue && entry.last && last_block;
  assign command_ends = filter_ends && filter_q + 1'b1 == command.filters;

  assign room_o = written_q - oldest_q != pointer_t'(RingSubsets);
  assign next   = issue && entry.last && !last_block ? oldest_q : next_q;
  assign read   = (issue || !entry_valid_q) && next != written_q;

  weft_ram #(
    .Width($bits(entry_t)),
    .Depth(RingSubsets)
  ) u_ring (
    .clk_i,
    .write_i(entry_valid_i),
    .waddr_i(written_q[RingBits-1:0]),
    .wdata_i(entry_i),
    .read_i (read),
    .raddr_i(next[RingBits-1:0]),
    .rdata_o(entry)
  );

  assign retire_o      = command_ends && command.retire;
  assign store_valid_o = command_ends && !command.suspend;
  assign store_o       = '{command.filters, command.rows, command.columns, command.address};
  assign idle_o        = !command_valid;

  always_ff @(posedge clk_i) begin
    if (entry_valid_i) written_q <= written_q + 1'b1;
    if (issue && last_block) oldest_q <= oldest_q + 1'b1;
    next_q        <= next + pointer_t'(read);
    entry_valid_q <= read || (entry_valid_q && !issue);
    step_valid_o  <= issue;
    if (draining_q != '0) draining_q <= draining_q - 1'b1;
    if (issue && entry.last) begin
      draining_q <= $bits(draining_q)'(DrainCycles - 1);
      block_q    <= last_block ? '0 : block_q + 1'b1;
    end
    if (filter_ends) filter_q <= command_ends ? '0 : filter_q + 1'b1;
    if (store_valid_o) half_q <= !half_q;
    if (!rst_ni) begin
      written_q     <= '0;
      oldest_q      <= '0;
      next_q        <= '0;
      entry_valid_q <= 1'b0;
      step_valid_o  <= 1'b0;
      draining_q    <= '0;
      block_q       <= '0;
      filter_q      <= '0;
      half_q        <= 1'b0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (issue) begin
      step_slot_o <= command.slot + slot_t'(block_q * Pixels) + entry.offset;
      step_last_o <= entry.last;
      // The weight is restored modulo 256 before its zero point comes off.
      for (int unsigned i = 0; i < SubsetSize; i++) begin
        step_operands_o[i] <= {1'b0, entry.deltas[i] + row.zero_point} - {1'b0, row.zero_point};
      end
      if (entry.last) begin
        block_o <= '{
            place: '{half_q, filter_q, block_q, 2'd0, command_ends},
            resume: command.resume,
            suspend: command.suspend,
            shift: row.shift,
            mantissa: row.mantissa,
            bias: row.bias
        };
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      EntryHasRoom : assert (!entry_valid_i || room_o);
      ReadsWithinRing : assert (next_q - oldest_q <= written_q - oldest_q);
    end
  end
endmodule
