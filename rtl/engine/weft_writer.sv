// The output buffer and its write-back. Results arrive a filter at a time, into a bank each, and
// leave a pixel at a time, as NHWC needs. One half fills while the other is written out. Pixels
// that follow each other in a bus word go out in one write.
module weft_writer
  import weft_engine_pkg::*;
#(
  parameter int unsigned BusBytes   = 32,  // also the filters in a group
  parameter int unsigned Lanes      = 8,
  parameter int unsigned TilePixels = 512
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
  input  logic [31:0]           column_step_i,
  input  logic [31:0]           row_step_i,
  input  slot_t                 pitch_i,
  input  logic                  store_valid_i,  // comes before the last of its results
  output logic                  store_ready_o,
  input  store_t                store_i,
  input  logic                  results_valid_i,
  input  logic [Lanes-1:0][7:0] results_i,
  input  place_t                place_i,
  output logic                  write_valid_o,
  input  logic                  write_ready_i,
  output logic [31:0]           write_address_o,
  output logic [8*BusBytes-1:0] write_data_o,
  output logic [BusBytes-1:0]   write_strobes_o,
  output logic                  idle_o
);
  localparam int unsigned ByteBits = $clog2(BusBytes);
  localparam int unsigned LaneBits = $clog2(Lanes);
  localparam int unsigned PixelBits = $clog2(TilePixels);
  typedef logic [PixelBits-1:0] pixel_t;
  typedef logic [31-ByteBits:0] word_t;
  typedef logic [BusBytes-1:0][7:0] bytes_t;

  store_t store;
  logic store_valid, start, advance, step, pixel_ends, row_end, last_pixel, store_ends;
  logic active_q, half_q, second_word_q;
  logic [1:0] complete_q;  // halves with all their results
  pixel_t pixel_q, row_pixel_q;
  logic [31:0] address, unused_next_address;
  logic unused_fields;

  assign unused_fields = ^{place_i, pitch_i};

  weft_fifo #(
    .Width($bits(store_t)),
    .Depth(2)
  ) u_stores (
    .clk_i,
    .rst_ni,
    .in_valid_i (store_valid_i),
    .in_ready_o (store_ready_o),
    .in_data_i  (store_i),
    .out_valid_o(store_valid),
    .out_ready_i(store_ends),
    .out_data_o (store)
  );

  weft_rectangle #(.CountBits(12)) u_pixels (
    .clk_i,
    .start_i       (start),
    .address_i     (store.address),
    .rows_i        (store.rows),
    .columns_i     (store.columns),
    .column_step_i,
    .row_step_i,
    .step_i        (step && pixel_ends),
    .address_o     (address),
    .next_address_o(unused_next_address),
    .row_end_o     (row_end),
    .last_o        (last_pixel)
  );

  assign start      = !active_q && complete_q[half_q];
  assign step       = active_q && advance;
  assign pixel_ends = second_word_q || 32'(address[ByteBits-1:0]) + 32'(store.filters) <= BusBytes;
  assign store_ends = step && pixel_ends && last_pixel;

  always_ff @(posedge clk_i) begin
    if (start) begin
      active_q      <= 1'b1;
      second_word_q <= 1'b0;
      pixel_q       <= '0;
      row_pixel_q   <= '0;
    end else if (step) begin
      second_word_q <= !pixel_ends;
      if (pixel_ends) pixel_q <= row_end ? row_pixel_q + pixel_t'(pitch_i) : pixel_q + 1'b1;
      if (pixel_ends && row_end) row_pixel_q <= row_pixel_q + pixel_t'(pitch_i);
    end
    if (results_valid_i && place_i.last && place_i.quarter == '1) complete_q[place_i.half] <= 1'b1;
    if (store_ends) begin
      active_q           <= 1'b0;
      complete_q[half_q] <= 1'b0;
      half_q             <= !half_q;
    end
    if (!rst_ni) begin
      active_q   <= 1'b0;
      complete_q <= '0;
      half_q     <= 1'b0;
    end
  end

  logic [Lanes-1:0][7:0] banks[BusBytes];

  for (genvar filter = 0; filter < BusBytes; filter++) begin : gen_bank
    weft_ram #(
      .Width(8 * Lanes),
      .Depth(2 * TilePixels / Lanes)
    ) u_ram (
      .clk_i,
      .write_i(results_valid_i && place_i.filter[ByteBits-1:0] == filter),
      .waddr_i({place_i.half, (PixelBits - LaneBits)'({place_i.block, place_i.quarter})}),
      .wdata_i(results_i),
      .read_i (step),
      .raddr_i({half_q, pixel_q[PixelBits-1:LaneBits]}),
      .rdata_o(banks[filter])
    );
  end

  // The piece being read: the bytes that one pixel has in one bus word.
  logic piece_valid_q, piece_last_q;
  logic [LaneBits-1:0] piece_lane_q;
  logic [ByteBits-1:0] piece_turn_q;
  logic [BusBytes-1:0] piece_strobes_q;
  word_t piece_word_q;

  always_ff @(posedge clk_i) begin
    if (advance) piece_valid_q <= active_q;
    if (step) begin
      automatic logic [BusBytes-1:0] filters = ~({BusBytes{1'b1}} << store.filters);
      automatic logic [ByteBits-1:0] turn = -address[ByteBits-1:0];
      piece_strobes_q <= second_word_q ? filters >> turn : filters << address[ByteBits-1:0];
      piece_word_q    <= address[31:ByteBits] + word_t'(second_word_q);
      piece_turn_q    <= turn;
      piece_lane_q    <= pixel_q[LaneBits-1:0];
      piece_last_q    <= store_ends;
    end
    if (!rst_ni) piece_valid_q <= 1'b0;
  end

  // The word being gathered. It leaves when a piece for another comes, or when its store ends.
  logic held_q, held_last_q;
  word_t held_word_q;

  assign advance         = !held_q || write_ready_i;
  assign write_valid_o   = held_q &&
      (held_last_q || (piece_valid_q && piece_word_q != held_word_q));
  assign write_address_o = {held_word_q, ByteBits'(0)};
  assign idle_o          = !store_valid && !piece_valid_q && !held_q;

  always_ff @(posedge clk_i) begin
    if (advance) held_q <= piece_valid_q || (held_q && !held_last_q);
    if (advance && piece_valid_q) begin
      automatic logic joins = held_q && !write_valid_o;
      automatic bytes_t pixel;
      for (int unsigned i = 0; i < BusBytes; i++) pixel[i] = banks[i][piece_lane_q];
      pixel = bytes_t'({2{pixel}} >> {piece_turn_q, 3'b0});
      for (int unsigned i = 0; i < BusBytes; i++) begin
        if (!piece_strobes_q[i]) pixel[i] = joins ? write_data_o[8*i+:8] : '0;
      end
      write_data_o    <= pixel;
      write_strobes_o <= piece_strobes_q | (joins ? write_strobes_o : '0);
      held_word_q     <= piece_word_q;
      held_last_q     <= piece_last_q;
    end
    if (!rst_ni) held_q <= 1'b0;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      StoreHasRoom : assert (!store_valid_i || store_ready_o);
      ResultsHaveFreeHalf : assert (!results_valid_i || !complete_q[place_i.half]);
      CompleteHalfHasStore : assert (!start || store_valid);
    end
  end
endmodule
