// The accelerator: APB registers, an AXI4 master, the fetch core and the convolution engine
// (docs/accelerator.md). The reset is synchronous.
module weft_accelerator
  import weft_pkg::*;
  import weft_engine_pkg::*;
#(
  parameter int unsigned Lanes       = 32,         // weights decoded per cycle
  parameter int unsigned BusBytes    = 32,
  parameter int unsigned Macs        = 8 * Lanes,
  parameter int unsigned BufferBytes = 512 * Macs, // the budget for all RAMs together
  parameter bit          ClassOffset = 1'b1        // 0 leaves that scheme's decoder out
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
  output logic                  irq_o,

  input  logic                  apb_psel_i,
  input  logic                  apb_penable_i,
  input  logic                  apb_pwrite_i,
  input  logic [7:0]            apb_paddr_i,
  input  logic [31:0]           apb_pwdata_i,
  output logic [31:0]           apb_prdata_o,
  output logic                  apb_pready_o,
  output logic                  apb_pslverr_o,

  output logic                  axi_arvalid_o,
  input  logic                  axi_arready_i,
  output logic [AxiIdBits-1:0]  axi_arid_o,
  output logic [31:0]           axi_araddr_o,
  output logic [7:0]            axi_arlen_o,
  output logic [2:0]            axi_arsize_o,
  output logic [1:0]            axi_arburst_o,
  input  logic                  axi_rvalid_i,
  output logic                  axi_rready_o,
  input  logic [AxiIdBits-1:0]  axi_rid_i,
  input  logic [8*BusBytes-1:0] axi_rdata_i,
  input  logic [1:0]            axi_rresp_i,
  input  logic                  axi_rlast_i,
  output logic                  axi_awvalid_o,
  input  logic                  axi_awready_i,
  output logic [AxiIdBits-1:0]  axi_awid_o,
  output logic [31:0]           axi_awaddr_o,
  output logic [7:0]            axi_awlen_o,
  output logic [2:0]            axi_awsize_o,
  output logic [1:0]            axi_awburst_o,
  output logic                  axi_wvalid_o,
  input  logic                  axi_wready_i,
  output logic [8*BusBytes-1:0] axi_wdata_o,
  output logic [BusBytes-1:0]   axi_wstrb_o,
  output logic                  axi_wlast_o,
  input  logic                  axi_bvalid_i,
  output logic                  axi_bready_o,
  input  logic [AxiIdBits-1:0]  axi_bid_i,
  input  logic [1:0]            axi_bresp_i
);
  // cmodel/driver/geometry.c shares out the budget in the same way.
  localparam int unsigned Pixels = Macs / SubsetSize;
  localparam int unsigned Eighth = BufferBytes / 8;
  localparam int unsigned BufferSlots = 4 * Eighth / SubsetSize;
  localparam int unsigned RingSubsets = Eighth / SubsetSize < 1024 ? Eighth / SubsetSize : 1024;
  localparam int unsigned TilePixels =
      Eighth / BusBytes < 32 * Pixels ? Eighth / BusBytes : 32 * Pixels;
  localparam sizes_t Sizes = '{
      subset_size: 4'($clog2(SubsetSize)),
      block_pixels: 4'($clog2(Pixels)),
      group_filters: 4'($clog2(BusBytes)),
      buffer_slots: 4'($clog2(BufferSlots)),
      ring_subsets: 4'($clog2(RingSubsets)),
      tile_pixels: 4'($clog2(TilePixels)),
      unused: '0
  };

  if (!$onehot(Macs) || !$onehot(BufferBytes) || Pixels < 8 || Pixels <= BusBytes / SubsetSize ||
      TilePixels < Pixels || RingSubsets < MaxTaps || BufferSlots > 2 ** 15) begin : gen_bad_sizes
    $error("Macs and BufferBytes must be powers of two in the ranges of docs/accelerator.md");
  end

  job_t job;
  logic run, quiet, read_error, write_error, finished, working, mac_cycle, bad_command;
  logic load_list_done, compute_list_done;
  logic [3:0] fault;

  logic [Readers-1:0] request_valid, request_ready, data_valid;
  axi_addr_t request[Readers], ar;
  axi_id_t data_id;
  logic [8*BusBytes-1:0] data, write_data;
  logic [1:0] data_resp;
  logic activations_ready, write_valid, write_ready;
  logic [31:0] write_address;
  logic [BusBytes-1:0] write_strobes;

  logic descriptor_valid, descriptor_ready, beat_valid, beat_ready, beat_last;
  descriptor_t descriptor;
  logic [8*Lanes-1:0] beat;
  logic [Lanes/SubsetSize-1:0] beat_empty, beat_keep;
  stream_status_e beat_status;
  fetch_counters_t unused_fetch_counters;
  logic unused_fetch_busy, unused_bid;

  assign apb_pready_o  = 1'b1;
  assign apb_pslverr_o = 1'b0;
  assign {axi_arid_o, axi_araddr_o, axi_arlen_o, axi_arsize_o, axi_arburst_o} = ar;
  assign axi_awid_o    = IdActivations;
  assign axi_awlen_o   = '0;
  assign axi_awsize_o  = 3'($clog2(BusBytes));
  assign axi_awburst_o = AxiBurstIncr;
  assign axi_wlast_o   = 1'b1;
  assign axi_bready_o  = 1'b1;
  assign unused_bid    = ^axi_bid_i;

  always_comb begin
    if (beat_valid && beat_last && beat_status != StreamOk) fault = 4'(beat_status);
    else fault = bad_command ? ResultBadCommand : ResultOk;
  end

  weft_control #(.Sizes(Sizes)) u_control (
    .clk_i,
    .rst_ni,
    .psel_i       (apb_psel_i),
    .penable_i    (apb_penable_i),
    .pwrite_i     (apb_pwrite_i),
    .paddr_i      (apb_paddr_i),
    .pwdata_i     (apb_pwdata_i),
    .prdata_o     (apb_prdata_o),
    .irq_o,
    .job_o        (job),
    .run_o        (run),
    .finished_i   (finished && load_list_done && compute_list_done),
    .working_i    (working),
    .fault_i      (fault),
    .quiet_i      (quiet),
    .read_error_i (read_error),
    .write_error_i(write_error),
    .mac_cycle_i  (mac_cycle),
    .weight_beat_i(data_valid[ReaderWeights]),
    .read_beat_i  (axi_rvalid_i && axi_rready_o),
    .write_beat_i (write_valid && write_ready)
  );

  weft_bus_port #(.BusBytes(BusBytes)) u_port (
    .clk_i,
    .rst_ni,
    .run_i              (run),
    .quiet_o            (quiet),
    .read_error_o       (read_error),
    .write_error_o      (write_error),
    .request_valid_i    (request_valid),
    .request_ready_o    (request_ready),
    .request_i          (request),
    .data_valid_o       (data_valid),
    .activations_ready_i(activations_ready),
    .data_id_o          (data_id),
    .data_o             (data),
    .data_resp_o        (data_resp),
    .write_valid_i      (write_valid),
    .write_ready_o      (write_ready),
    .write_address_i    (write_address),
    .write_data_i       (write_data),
    .write_strobes_i    (write_strobes),
    .ar_valid_o         (axi_arvalid_o),
    .ar_ready_i         (axi_arready_i),
    .ar_o               (ar),
    .r_valid_i          (axi_rvalid_i),
    .r_ready_o          (axi_rready_o),
    .r_id_i             (axi_rid_i),
    .r_data_i           (axi_rdata_i),
    .r_resp_i           (axi_rresp_i),
    .r_last_i           (axi_rlast_i),
    .aw_valid_o         (axi_awvalid_o),
    .aw_ready_i         (axi_awready_i),
    .aw_address_o       (axi_awaddr_o),
    .w_valid_o          (axi_wvalid_o),
    .w_ready_i          (axi_wready_i),
    .w_data_o           (axi_wdata_o),
    .w_strobes_o        (axi_wstrb_o),
    .b_valid_i          (axi_bvalid_i),
    .b_resp_i           (axi_bresp_i)
  );

  // Everything below is in reset between jobs, so no fault outlives its job.
  logic job_rst_n;
  assign job_rst_n = rst_ni && run;

  logic load_word_valid, load_word_ready, compute_word_valid, compute_word_ready;
  logic [31:0] load_word, compute_word;

  weft_list_reader #(
    .BusBytes (BusBytes),
    .FifoBytes(256),
    .Id       (IdLoadList)
  ) u_load_list (
    .clk_i,
    .rst_ni      (job_rst_n),
    .address_i   (job.load_list),
    .words_i     (job.load_words),
    .ar_valid_o  (request_valid[ReaderLoadList]),
    .ar_ready_i  (request_ready[ReaderLoadList]),
    .ar_o        (request[ReaderLoadList]),
    .r_valid_i   (data_valid[ReaderLoadList]),
    .r_data_i    (data),
    .word_valid_o(load_word_valid),
    .word_ready_i(load_word_ready),
    .word_o      (load_word),
    .done_o      (load_list_done)
  );

  weft_list_reader #(
    .BusBytes (BusBytes),
    .FifoBytes(512),
    .Id       (IdComputeList)
  ) u_compute_list (
    .clk_i,
    .rst_ni      (job_rst_n),
    .address_i   (job.compute_list),
    .words_i     (job.compute_words),
    .ar_valid_o  (request_valid[ReaderComputeList]),
    .ar_ready_i  (request_ready[ReaderComputeList]),
    .ar_o        (request[ReaderComputeList]),
    .r_valid_i   (data_valid[ReaderComputeList]),
    .r_data_i    (data),
    .word_valid_o(compute_word_valid),
    .word_ready_i(compute_word_ready),
    .word_o      (compute_word),
    .done_o      (compute_list_done)
  );

  logic fetched_valid, fetched_ready, fetched_last;
  logic [8*Lanes-1:0] fetched;
  logic [Lanes/SubsetSize-1:0] fetched_empty, fetched_keep;
  stream_status_e fetched_status;

  weft_fetch_core #(
    .Lanes      (Lanes),
    .BusBytes   (BusBytes),
    .SubsetSize (SubsetSize),
    .ClassOffset(ClassOffset)
  ) u_fetch (
    .clk_i,
    .rst_ni          (job_rst_n),
    .desc_valid_i    (descriptor_valid),
    .desc_ready_o    (descriptor_ready),
    .desc_i          (descriptor),
    .ar_valid_o      (request_valid[ReaderWeights]),
    .ar_ready_i      (request_ready[ReaderWeights]),
    .ar_o            (request[ReaderWeights]),
    .r_valid_i       (data_valid[ReaderWeights]),
    .r_id_i          (data_id),
    .r_data_i        (data),
    .r_resp_i        (data_resp),
    .out_valid_o     (fetched_valid),
    .out_ready_i     (fetched_ready),
    .out_data_o      (fetched),
    .out_keep_o      (fetched_keep),
    .out_empty_o     (fetched_empty),
    .out_last_o      (fetched_last),
    .out_status_o    (fetched_status),
    .busy_o          (unused_fetch_busy),
    .clear_counters_i(1'b0),
    .counters_o      (unused_fetch_counters)
  );

  // The engine's ready comes late in the cycle, and the decoder's runs through all its stages.
  logic [$bits(stream_status_e)-1:0] status_bits;
  assign beat_status = stream_status_e'(status_bits);

  weft_skid_buffer #(
    .Width($bits(beat_status) + 1 + 2 * $bits(beat_empty) + $bits(beat))
  ) u_beats (
    .clk_i,
    .rst_ni     (job_rst_n),
    .in_valid_i (fetched_valid),
    .in_ready_o (fetched_ready),
    .in_data_i  ({fetched_status, fetched_last, fetched_keep, fetched_empty, fetched}),
    .out_valid_o(beat_valid),
    .out_ready_i(beat_ready),
    .out_data_o ({status_bits, beat_last, beat_keep, beat_empty, beat})
  );

  weft_engine #(
    .Lanes      (Lanes),
    .BusBytes   (BusBytes),
    .Pixels     (Pixels),
    .BufferSlots(BufferSlots),
    .RingSubsets(RingSubsets),
    .TilePixels (TilePixels)
  ) u_engine (
    .clk_i,
    .rst_ni              (job_rst_n),
    .job_i               (job),
    .finished_o          (finished),
    .working_o           (working),
    .mac_cycle_o         (mac_cycle),
    .bad_command_o       (bad_command),
    .load_word_valid_i   (load_word_valid),
    .load_word_ready_o   (load_word_ready),
    .load_word_i         (load_word),
    .compute_word_valid_i(compute_word_valid),
    .compute_word_ready_o(compute_word_ready),
    .compute_word_i      (compute_word),
    .descriptor_valid_o  (descriptor_valid),
    .descriptor_ready_i  (descriptor_ready),
    .descriptor_o        (descriptor),
    .beat_valid_i        (beat_valid),
    .beat_ready_o        (beat_ready),
    .beat_i              (beat),
    .beat_keep_i         (beat_keep),
    .beat_empty_i        (beat_empty),
    .beat_last_i         (beat_last),
    .ar_valid_o          (request_valid[ReaderActivations]),
    .ar_ready_i          (request_ready[ReaderActivations]),
    .ar_o                (request[ReaderActivations]),
    .r_valid_i           (data_valid[ReaderActivations]),
    .r_ready_o           (activations_ready),
    .r_data_i            (data),
    .write_valid_o       (write_valid),
    .write_ready_i       (write_ready),
    .write_address_o     (write_address),
    .write_data_o        (write_data),
    .write_strobes_o     (write_strobes)
  );
endmodule
