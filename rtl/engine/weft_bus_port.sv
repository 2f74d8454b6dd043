// Puts the engine's readers and its writer on one AXI4 port, with no path from a pin to a pin. It
// outlives the engine's reset: after a fault it finishes the transfers begun and drops their data.
module weft_bus_port
  import weft_pkg::*;
  import weft_engine_pkg::*;
#(
  parameter int unsigned BusBytes = 32
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
  input  logic                  run_i,
  output logic                  quiet_o,
  output logic                  read_error_o,  // the fetch core reports its own
  output logic                  write_error_o,

  input  logic [Readers-1:0]    request_valid_i,
  output logic [Readers-1:0]    request_ready_o,
  input  axi_addr_t             request_i[Readers],
  output logic [Readers-1:0]    data_valid_o,
  input  logic                  activations_ready_i,  // the other readers always have room
  output axi_id_t               data_id_o,
  output logic [8*BusBytes-1:0] data_o,
  output logic [1:0]            data_resp_o,
  input  logic                  write_valid_i,
  output logic                  write_ready_o,
  input  logic [31:0]           write_address_i,
  input  logic [8*BusBytes-1:0] write_data_i,
  input  logic [BusBytes-1:0]   write_strobes_i,

  output logic                  ar_valid_o,
  input  logic                  ar_ready_i,
  output axi_addr_t             ar_o,
  input  logic                  r_valid_i,
  output logic                  r_ready_o,
  input  axi_id_t               r_id_i,
  input  logic [8*BusBytes-1:0] r_data_i,
  input  logic [1:0]            r_resp_i,
  input  logic                  r_last_i,
  output logic                  aw_valid_o,
  input  logic                  aw_ready_i,
  output logic [31:0]           aw_address_o,
  output logic                  w_valid_o,
  input  logic                  w_ready_i,
  output logic [8*BusBytes-1:0] w_data_o,
  output logic [BusBytes-1:0]   w_strobes_o,
  input  logic                  b_valid_i,
  input  logic [1:0]            b_resp_i
);
  localparam int unsigned OpenBits = 10;  // the top bit of a count of open bursts stops more

  logic [OpenBits-1:0] reads_q, writes_q;
  logic [Readers-1:0] first_request;
  logic ar_room, can_read, read_begins;
  axi_addr_t request;

  // Fixed priority starves nobody: each reader asks only for what it has room for.
  assign first_request   = request_valid_i & -request_valid_i;
  assign can_read        = run_i && ar_room && !reads_q[OpenBits-1];
  assign request_ready_o = can_read ? first_request : '0;
  assign read_begins     = can_read && request_valid_i != '0;

  always_comb begin
    request = request_i[0];
    for (int unsigned i = 1; i < Readers; i++) begin
      if (first_request[i]) request = request_i[i];
    end
  end

  weft_fifo #(.Width($bits(axi_addr_t))) u_ar (
    .clk_i,
    .rst_ni,
    .in_valid_i (read_begins),
    .in_ready_o (ar_room),
    .in_data_i  (request),
    .out_valid_o(ar_valid_o),
    .out_ready_i(ar_ready_i),
    .out_data_o (ar_o)
  );

  logic data_held_q, data_good;

  assign data_good = data_held_q && !axi_failed(data_resp_o);
  assign data_valid_o[ReaderLoadList] = data_good && data_id_o == IdLoadList;
  assign data_valid_o[ReaderComputeList] = data_good && data_id_o == IdComputeList;
  assign data_valid_o[ReaderActivations] = data_good && data_id_o == IdActivations;
  assign data_valid_o[ReaderWeights] = data_held_q && data_id_o < IdLoadList;
  assign read_error_o = data_held_q && !data_good && data_id_o >= IdLoadList;
  assign r_ready_o = !(run_i && data_valid_o[ReaderActivations]) || activations_ready_i;

  always_ff @(posedge clk_i) begin
    if (r_ready_o) data_held_q <= r_valid_i;
    if (r_ready_o && r_valid_i) begin
      data_id_o   <= r_id_i;
      data_o      <= r_data_i;
      data_resp_o <= r_resp_i;
    end
    if (!rst_ni) data_held_q <= 1'b0;
  end

  logic aw_room, w_room, write_begins;

  assign write_ready_o = run_i && aw_room && w_room && !writes_q[OpenBits-1];
  assign write_begins  = write_valid_i && write_ready_o;

  weft_fifo #(.Width(32)) u_aw (
    .clk_i,
    .rst_ni,
    .in_valid_i (write_begins),
    .in_ready_o (aw_room),
    .in_data_i  (write_address_i),
    .out_valid_o(aw_valid_o),
    .out_ready_i(aw_ready_i),
    .out_data_o (aw_address_o)
  );

  weft_fifo #(.Width(9 * BusBytes)) u_w (
    .clk_i,
    .rst_ni,
    .in_valid_i (write_begins),
    .in_ready_o (w_room),
    .in_data_i  ({write_strobes_i, write_data_i}),
    .out_valid_o(w_valid_o),
    .out_ready_i(w_ready_i),
    .out_data_o ({w_strobes_o, w_data_o})
  );

  assign quiet_o = reads_q == '0 && writes_q == '0 && !data_held_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      reads_q       <= '0;
      writes_q      <= '0;
      write_error_o <= 1'b0;
    end else begin
      reads_q <= reads_q + OpenBits'(read_begins) - OpenBits'(r_valid_i && r_ready_o && r_last_i);
      writes_q <= writes_q + OpenBits'(write_begins) - OpenBits'(b_valid_i);
      write_error_o <= b_valid_i && axi_failed(b_resp_i);
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      DataWasRequested : assert (!r_valid_i || reads_q != '0);
      ResponseHasWrite : assert (!b_valid_i || writes_q != '0);
    end
  end
endmodule
