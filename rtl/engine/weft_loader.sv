// Executes the load list, one command at a time. Each cycle it moves one piece into the activation
// buffer: the bytes that one pixel takes from one bus word.
module weft_loader
  import weft_engine_pkg::*;
#(
  parameter  int unsigned BusBytes = 32,
  localparam int unsigned ByteBits = $clog2(BusBytes)
) (
  input  logic                clk_i,
  input  logic                rst_ni,
  input  logic [31:0]         column_step_i,
  input  logic [31:0]         row_step_i,
  input  slot_t               pitch_i,
  input  slot_t               plane_i,
  input  logic                word_valid_i,
  output logic                word_ready_o,
  input  logic [31:0]         word_i,
  input  logic                buffer_free_i,
  output logic                publish_o,
  output logic                ar_valid_o,
  input  logic                ar_ready_i,
  output weft_pkg::axi_addr_t ar_o,
  input  logic                r_valid_i,
  output logic                r_ready_o,
  output logic                piece_valid_o,
  output logic                piece_fill_o,
  output logic [ByteBits-1:0] piece_source_o,  // its first byte in the bus word
  output logic [ByteBits:0]   piece_bytes_o,
  output slot_t               piece_slot_o,
  output logic [2:0]          piece_first_byte_o,
  output logic                bad_command_o,
  output logic                idle_o
);
  localparam int unsigned LoadWords = $bits(load_t) / 32;
  typedef logic [ByteBits:0] count_t;

  // The next command gathers here while this one runs.
  load_t next_q;
  logic [2:0] next_words_q;
  logic next_valid, start, unused_fields;

  assign next_valid    = next_words_q == 3'(LoadWords);
  assign word_ready_o  = !next_valid;
  assign bad_command_o = next_valid &&
      (next_q.rows == 0 || next_q.columns == 0 || next_q.bytes == 0);
  assign unused_fields = ^{next_q.unused0, next_q.unused1};

  logic active_q, publish_q;
  logic [15:0] columns_q;
  logic [19:0] bytes_q, left_q;
  logic [2:0] first_byte_q;
  slot_t row_slot_q, pixel_slot_q, next_pixel_slot;
  logic [31:0] address_q, next_pixel_address, unused_pixel_address;
  logic row_end, last_pixel, pixel_ends;
  count_t in_word, filled;

  assign start  = next_valid && !bad_command_o && !active_q && buffer_free_i;
  assign idle_o = !active_q && next_words_q == '0;

  assign piece_valid_o  = active_q && (piece_fill_o || r_valid_i);
  assign piece_source_o = piece_fill_o ? '0 : address_q[ByteBits-1:0];
  assign in_word        = count_t'(BusBytes) - count_t'(piece_source_o);
  assign pixel_ends     = left_q <= 20'(in_word);
  assign piece_bytes_o  = pixel_ends ? count_t'(left_q) : in_word;
  assign filled         = count_t'(piece_first_byte_o) + piece_bytes_o;

  assign next_pixel_slot = row_end ? row_slot_q + pitch_i : pixel_slot_q + 1'b1;
  assign publish_o = piece_valid_o && pixel_ends && last_pixel && publish_q;
  // The word stays on the port while the next pixel starts in it.
  assign r_ready_o = active_q && !piece_fill_o &&
      (!pixel_ends || last_pixel || next_pixel_address[31:ByteBits] != address_q[31:ByteBits]);

  weft_load_requester #(.BusBytes(BusBytes)) u_requester (
    .clk_i,
    .rst_ni,
    .start_i    (start && !next_q.fill),
    .address_i  (next_q.address),
    .rows_i     (next_q.rows),
    .columns_i  (next_q.columns),
    .bytes_i    (next_q.bytes),
    .column_step_i,
    .row_step_i,
    .word_used_i(r_valid_i && r_ready_o),
    .ar_valid_o,
    .ar_ready_i,
    .ar_o
  );

  weft_rectangle u_pixels (
    .clk_i,
    .start_i       (start),
    .address_i     (next_q.address),
    .rows_i        (next_q.rows),
    .columns_i     (columns_q),
    .column_step_i,
    .row_step_i,
    .step_i        (piece_valid_o && pixel_ends),
    .address_o     (unused_pixel_address),
    .next_address_o(next_pixel_address),
    .row_end_o     (row_end),
    .last_o        (last_pixel)
  );

  always_ff @(posedge clk_i) begin
    if (start) begin
      next_words_q       <= '0;
      active_q           <= 1'b1;
      publish_q          <= next_q.publish;
      columns_q          <= next_q.columns;
      bytes_q            <= next_q.bytes;
      first_byte_q       <= next_q.first_byte;
      row_slot_q         <= next_q.slot;
      pixel_slot_q       <= next_q.slot;
      address_q          <= next_q.address;
      left_q             <= next_q.bytes;
      piece_fill_o       <= next_q.fill;
      piece_slot_o       <= next_q.slot;
      piece_first_byte_o <= next_q.first_byte;
    end else if (piece_valid_o && pixel_ends) begin
      active_q           <= !last_pixel;
      pixel_slot_q       <= next_pixel_slot;
      address_q          <= next_pixel_address;
      left_q             <= bytes_q;
      piece_slot_o       <= next_pixel_slot;
      piece_first_byte_o <= first_byte_q;
      if (row_end) row_slot_q <= next_pixel_slot;
    end else if (piece_valid_o) begin
      address_q          <= address_q + 32'(in_word);
      left_q             <= left_q - 20'(in_word);
      piece_slot_o       <= piece_slot_o + slot_t'(filled[ByteBits:3]) * plane_i;
      piece_first_byte_o <= filled[2:0];
    end
    if (word_valid_i && word_ready_o) begin
      next_q       <= {word_i, next_q[$bits(load_t)-1:32]};
      next_words_q <= next_words_q + 1'b1;
    end
    if (!rst_ni) begin
      next_words_q <= '0;
      active_q     <= 1'b0;
    end
  end
endmodule
