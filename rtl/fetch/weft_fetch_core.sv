// Takes descriptors, reads their regions over AXI4, and delivers the decoded deltas in order.
// The bus side runs up to Streams descriptors ahead of the decoder. See docs/fetch-unit.md.
module weft_fetch_core
  import weft_pkg::*;
  import weft_fetch_pkg::*;
#(
  parameter  int unsigned Lanes        = 32,
  parameter  int unsigned BusBytes     = 32,
  parameter  int unsigned SubsetSize   = 8,
  parameter  int unsigned HeaderBits   = 3,
  parameter  int unsigned PayloadWords = 128,
  parameter  int unsigned HeaderWords  = 32,
  parameter  int unsigned BurstWords   = 8,
  parameter  int unsigned Streams      = 32,
  localparam int unsigned Subsets      = Lanes / SubsetSize
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,

  input  logic                  desc_valid_i,
  output logic                  desc_ready_o,
  input  descriptor_t           desc_i,

  output logic                  ar_valid_o,
  input  logic                  ar_ready_i,
  output axi_addr_t             ar_o,
  input  logic                  r_valid_i,  // always accepted
  input  axi_id_t               r_id_i,
  input  logic [8*BusBytes-1:0] r_data_i,
  input  logic [1:0]            r_resp_i,

  output logic                  out_valid_o,
  input  logic                  out_ready_i,
  output logic [8*Lanes-1:0]    out_data_o,
  output logic [Subsets-1:0]    out_keep_o,
  output logic [Subsets-1:0]    out_empty_o,
  output logic                  out_last_o,
  output stream_status_e        out_status_o,

  output logic                  busy_o,
  input  logic                  clear_counters_i,
  output fetch_counters_t       counters_o
);
  if (!(SubsetSize inside {4, 8, 16} && HeaderBits inside {3, 4} &&
        BusBytes inside {4, 8, 16, 32, 64} && $onehot(Lanes) && Subsets inside {[1 : 32]} &&
        $onehot(BurstWords) && BurstWords inside {[2 : 256]} &&
        BurstWords * BusBytes <= AxiPageBytes && $onehot(Streams) && Streams > 1 &&
        $onehot(PayloadWords) && PayloadWords >= 2 * BurstWords &&
        $onehot(HeaderWords) && HeaderWords >= 2 * BurstWords &&
        PayloadWords * BusBytes >= 4 * Lanes)) begin : g_check
    $error("a parameter is outside the range that docs/fetch-unit.md gives");
  end

  job_t new_job, job;
  region_t [Channels-1:0] regions;
  logic accept;
  assign accept = desc_valid_i && desc_ready_o;

  weft_descriptor_parser #(
    .SubsetSize(SubsetSize),
    .HeaderBits(HeaderBits)
  ) u_parser (
    .clk_i,
    .enable_i (accept),
    .desc_i,
    .job_o    (new_job),
    .regions_o(regions)
  );

  logic [Channels-1:0] channel_idle;
  logic parsed_q, start, job_room, job_valid, job_ready;
  assign start        = parsed_q && &channel_idle && job_room;
  assign desc_ready_o = !parsed_q || start;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) parsed_q <= 1'b0;
    else if (desc_ready_o) parsed_q <= desc_valid_i;
  end

  weft_ram_fifo #(
    .Width($bits(job_t)),
    .Depth(Streams)
  ) u_jobs (
    .clk_i,
    .rst_ni,
    .in_valid_i (start),
    .in_ready_o (job_room),
    .in_data_i  (new_job),
    .out_valid_o(job_valid),
    .out_ready_i(job_ready),
    .out_data_o (job)
  );

  logic [Channels-1:0] burst_valid;
  logic [31:0] burst_addr[Channels];
  logic [7:0] burst_len[Channels];
  logic ar_free;
  assign ar_free = !ar_valid_o || ar_ready_i;

  for (genvar c = 0; c < Channels; c++) begin : g_channel
    localparam bit Payload = c == PayloadChannel;
    localparam int unsigned Slots =
        slots_for(Payload ? 8 * Lanes : Subsets * HeaderBits, 8 * BusBytes);

    logic extent_valid, extent_ready;
    extent_t extent;
    logic [Slots*8*BusBytes-1:0] words;
    logic [Slots-1:0] failed;
    logic [$clog2(Slots):0] level, pop;

    weft_region_channel #(
      .BusBytes   (BusBytes),
      .BufferWords(Payload ? PayloadWords : HeaderWords),
      .BurstWords (BurstWords),
      .Streams    (Streams),
      .Slots      (Slots)
    ) u_channel (
      .clk_i,
      .rst_ni,
      .start_i       (start),
      .idle_o        (channel_idle[c]),
      .region_i      (regions[c]),
      .burst_valid_o (burst_valid[c]),
      .burst_ready_i (ar_free && burst_valid >> (c + 1) == '0),
      .burst_addr_o  (burst_addr[c]),
      .burst_len_o   (burst_len[c]),
      .write_i       (r_valid_i && r_id_i == axi_id_t'(c)),
      .word_i        (r_data_i),
      .failed_i      (axi_failed(r_resp_i)),
      .extent_valid_o(extent_valid),
      .extent_ready_i(extent_ready),
      .extent_o      (extent),
      .words_o       (words),
      .failed_o      (failed),
      .level_o       (level),
      .pop_i         (pop)
    );
  end

  // The highest channel wins: the decoder needs its words first, and it asks for the fewest.
  always_ff @(posedge clk_i) begin
    if (ar_free) begin
      ar_valid_o <= burst_valid != '0;
      for (int unsigned c = 0; c < Channels; c++) begin
        if (burst_valid[c]) begin
          ar_o <= '{axi_id_t'(c), burst_addr[c], burst_len[c], 3'($clog2(BusBytes)), AxiBurstIncr};
        end
      end
    end
    if (!rst_ni) ar_valid_o <= 1'b0;
  end

  weft_decoder #(
    .Lanes     (Lanes),
    .BusBytes  (BusBytes),
    .SubsetSize(SubsetSize),
    .HeaderBits(HeaderBits)
  ) u_decoder (
    .job_valid_i           (job_valid),
    .job_ready_o           (job_ready),
    .job_i                 (job),
    .header_extent_valid_i (g_channel[HeaderChannel].extent_valid),
    .header_extent_ready_o (g_channel[HeaderChannel].extent_ready),
    .header_extent_i       (g_channel[HeaderChannel].extent),
    .header_words_i        (g_channel[HeaderChannel].words),
    .header_failed_i       (g_channel[HeaderChannel].failed),
    .header_level_i        (g_channel[HeaderChannel].level),
    .header_pop_o          (g_channel[HeaderChannel].pop),
    .payload_extent_valid_i(g_channel[PayloadChannel].extent_valid),
    .payload_extent_ready_o(g_channel[PayloadChannel].extent_ready),
    .payload_extent_i      (g_channel[PayloadChannel].extent),
    .payload_words_i       (g_channel[PayloadChannel].words),
    .payload_failed_i      (g_channel[PayloadChannel].failed),
    .payload_level_i       (g_channel[PayloadChannel].level),
    .payload_pop_o         (g_channel[PayloadChannel].pop),
    .*
  );

  // Beyond the job queue, the parser and each stage of the decoder can hold a stream.
  typedef logic [$clog2(Streams+16):0] in_flight_t;
  in_flight_t in_flight_q;
  logic finish;
  assign finish = out_valid_o && out_ready_i && out_last_o;
  assign busy_o = in_flight_q != '0;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) in_flight_q <= '0;
    else in_flight_q <= in_flight_q + in_flight_t'(accept) - in_flight_t'(finish);
  end

  logic [31:0] bytes_q, cycles_q, input_stalls_q, output_stalls_q;
  assign counters_o = '{bytes_q, cycles_q, input_stalls_q, output_stalls_q};

  always_ff @(posedge clk_i) begin
    if (!rst_ni || clear_counters_i) begin
      bytes_q         <= '0;
      cycles_q        <= '0;
      input_stalls_q  <= '0;
      output_stalls_q <= '0;
    end else if (busy_o) begin
      cycles_q <= cycles_q + 1;
      if (r_valid_i) bytes_q <= bytes_q + BusBytes;
      if (!out_valid_o) input_stalls_q <= input_stalls_q + 1;
      else if (!out_ready_i) output_stalls_q <= output_stalls_q + 1;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      QuietWhenIdle : assert (busy_o || !(ar_valid_o || r_valid_i || out_valid_o));
      ReadDataIsOurs : assert (!r_valid_i || 32'(r_id_i) < Channels);
    end
  end
endmodule
