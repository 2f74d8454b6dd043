// The APB registers of the standalone fetch unit, with its descriptor and status queues.
module weft_fetch_registers
  import weft_pkg::*;
#(
  parameter logic [31:0] Config          = '0,
  parameter int unsigned DescriptorDepth = 16,
  parameter int unsigned StatusDepth     = 64
) (
  input  logic            clk_i,
  input  logic            rst_ni,

  input  logic            psel_i,
  input  logic            penable_i,
  input  logic            pwrite_i,
  input  logic [7:0]      paddr_i,
  input  logic [31:0]     pwdata_i,
  output logic [31:0]     prdata_o,
  output logic            pslverr_o,
  output logic            irq_o,

  output logic            desc_valid_o,
  input  logic            desc_ready_i,
  output descriptor_t     desc_o,
  input  logic            status_valid_i,
  output logic            status_ready_o,
  input  stream_status_e  status_i,

  input  logic            busy_i,
  output logic            clear_counters_o,
  input  fetch_counters_t counters_i
);
  typedef enum logic [7:0] {
    RegConfig       = 8'h00,
    RegControl      = 8'h04,
    RegState        = 8'h08,
    RegDescriptor   = 8'h0c,
    RegStatus       = 8'h10,
    RegBytes        = 8'h14,
    RegCycles       = 8'h18,
    RegInputStalls  = 8'h1c,
    RegOutputStalls = 8'h20
  } register_e;

  // A transfer is decided in its setup phase, so no output depends on the bus in the same cycle.
  logic setup, read, write;
  assign setup = psel_i && !penable_i;
  assign read  = setup && !pwrite_i;
  assign write = setup && pwrite_i;

  logic enable_q, irq_enable_q;
  always_ff @(posedge clk_i) begin
    clear_counters_o <= 1'b0;
    if (!rst_ni) {irq_enable_q, enable_q} <= '0;
    else if (write && paddr_i == RegControl) begin
      {clear_counters_o, irq_enable_q, enable_q} <= pwdata_i[2:0];
    end
  end

  descriptor_t gathered;
  logic gather, room, gathered_valid, gathered_ready, queued, unused_last;
  assign gather = write && paddr_i == RegDescriptor;

  weft_descriptor_loader u_loader (
    .clk_i,
    .rst_ni,
    .word_valid_i(gather),
    .word_ready_o(room),
    .word_i      (pwdata_i),
    .word_last_o (unused_last),
    .desc_valid_o(gathered_valid),
    .desc_ready_i(gathered_ready),
    .desc_o      (gathered)
  );

  weft_ram_fifo #(
    .Width($bits(descriptor_t)),
    .Depth(DescriptorDepth)
  ) u_descriptors (
    .clk_i,
    .rst_ni,
    .in_valid_i (gathered_valid),
    .in_ready_o (gathered_ready),
    .in_data_i  (gathered),
    .out_valid_o(queued),
    .out_ready_i(enable_q && desc_ready_i),
    .out_data_o (desc_o)
  );
  assign desc_valid_o = queued && enable_q;

  // A descriptor or a status spends a cycle inside its queue before it shows at the output.
  logic entering_q, busy;
  always_ff @(posedge clk_i) entering_q <= rst_ni && (gathered_valid || status_valid_i);
  assign busy = gathered_valid || entering_q || queued || busy_i;

  logic done;
  logic [$bits(stream_status_e)-1:0] status;
  weft_ram_fifo #(
    .Width($bits(stream_status_e)),
    .Depth(StatusDepth)
  ) u_statuses (
    .clk_i,
    .rst_ni,
    .in_valid_i (status_valid_i),
    .in_ready_o (status_ready_o),
    .in_data_i  (status_i),
    .out_valid_o(done),
    .out_ready_i(read && paddr_i == RegStatus),
    .out_data_o (status)
  );
  assign irq_o = irq_enable_q && done;

  always_ff @(posedge clk_i) begin
    if (setup) begin
      pslverr_o <= pwrite_i && paddr_i != RegControl && !(gather && room);
      case (paddr_i)
        RegConfig:       prdata_o <= Config;
        RegControl:      prdata_o <= 32'({irq_enable_q, enable_q});
        RegState:        prdata_o <= 32'({done, room, busy});
        RegDescriptor:   prdata_o <= '0;
        RegStatus:       prdata_o <= done ? {1'b1, 31'(status)} : '0;
        RegBytes:        prdata_o <= counters_i.bytes;
        RegCycles:       prdata_o <= counters_i.cycles;
        RegInputStalls:  prdata_o <= counters_i.input_stalls;
        RegOutputStalls: prdata_o <= counters_i.output_stalls;
        default:         {pslverr_o, prdata_o} <= {1'b1, 32'd0};
      endcase
    end
  end
endmodule
