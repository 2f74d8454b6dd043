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
  parameter  bit          ClassOffset  = 1'b1,
  parameter  int unsigned PayloadWords = 128,
  parameter  int unsigned HeaderWords  = ClassOffset ? words_for(4 * Lanes, BusBytes) : 32,
  parameter  int unsigned MaskWords    = words_for(Lanes, BusBytes),
  parameter  int unsigned GroupWords   = 16,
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
  localparam int unsigned Channels = channels_for(ClassOffset);
  localparam int unsigned WordBits = 8 * BusBytes;
  localparam int unsigned MostSlots = slots_of(PayloadChannel);
  localparam int unsigned LevelBits = $clog2(MostSlots) + 1;

  function automatic int unsigned slots_of(int unsigned channel);
    return slots_for(window_bits(channel, Lanes, Subsets * HeaderBits, ClassOffset), WordBits);
  endfunction

  function automatic int unsigned words_of(int unsigned channel);
    case (channel)
      PayloadChannel: return PayloadWords;
      HeaderChannel:  return HeaderWords;
      MaskChannel:    return MaskWords;
      default:        return GroupWords;
    endcase
  endfunction

  function automatic bit buffer_fits(int unsigned channel);
    int unsigned words = words_of(channel);
    return $onehot(words) && words >= 2 * BurstWords && words >= 2 * slots_of(channel);
  endfunction

  if (!(SubsetSize inside {4, 8, 16} && HeaderBits inside {3, 4} &&
        BusBytes inside {4, 8, 16, 32, 64} && $onehot(Lanes) && Subsets inside {[1 : 32]} &&
        $onehot(BurstWords) && BurstWords inside {[2 : 256]} &&
        BurstWords * BusBytes <= AxiPageBytes && $onehot(Streams) && Streams > 1 &&
        buffer_fits(PayloadChannel) && buffer_fits(HeaderChannel) &&
        (!ClassOffset || buffer_fits(MaskChannel) && buffer_fits(GroupChannel)))) begin : g_check
    $error("a parameter is outside the range that docs/fetch-unit.md gives");
  end

  job_t new_job, job;
  region_t [Channels-1:0] regions;
  widths_t new_widths, widths;
  bases_t new_bases, bases;
  logic accept;
  assign accept = desc_valid_i && desc_ready_o;

  weft_descriptor_parser #(
    .SubsetSize (SubsetSize),
    .HeaderBits (HeaderBits),
    .ClassOffset(ClassOffset)
  ) u_parser (
    .clk_i,
    .enable_i (accept),
    .desc_i,
    .job_o    (new_job),
    .regions_o(regions),
    .widths_o (new_widths),
    .bases_o  (new_bases)
  );

  logic [Channels-1:0] channel_idle;
  logic parsed_q, start, job_room, table_room, job_valid, job_ready;
  assign start        = parsed_q && &channel_idle && job_room && table_room;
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

  // A table's widths and bases serve different stages, so each has a queue and needs no register.
  logic widths_done, bases_done;
  if (ClassOffset) begin : g_tables
    logic widths_room, bases_room, widths_valid, bases_valid;
    assign table_room = widths_room && bases_room;

    weft_ram_fifo #(
      .Width($bits(widths_t)),
      .Depth(Streams)
    ) u_widths (
      .clk_i,
      .rst_ni,
      .in_valid_i (start && new_job.coding.classed),
      .in_ready_o (widths_room),
      .in_data_i  (new_widths),
      .out_valid_o(widths_valid),
      .out_ready_i(widths_done),
      .out_data_o (widths)
    );

    weft_ram_fifo #(
      .Width($bits(bases_t)),
      .Depth(Streams)
    ) u_bases (
      .clk_i,
      .rst_ni,
      .in_valid_i (start && new_job.coding.classed),
      .in_ready_o (bases_room),
      .in_data_i  (new_bases),
      .out_valid_o(bases_valid),
      .out_ready_i(bases_done),
      .out_data_o (bases)
    );

    always_ff @(posedge clk_i) begin
      if (rst_ni) begin
        TablesAreInTime : assert ((widths_valid || !widths_done) && (bases_valid || !bases_done));
      end
    end
  end else begin : g_no_tables
    assign {table_room, widths, bases} = {1'b1, widths_t'('0), bases_t'('0)};

    logic unused_tables;
    assign unused_tables = ^{new_widths, new_bases, widths_done, bases_done};
  end

  logic [Channels-1:0] extent_valid, extent_ready;
  extent_t [Channels-1:0] extent;
  logic [Channels-1:0][MostSlots*WordBits-1:0] words;
  logic [Channels-1:0][MostSlots-1:0] failed;
  logic [Channels-1:0][LevelBits-1:0] level, pop;

  logic [Channels-1:0] burst_valid;
  logic [31:0] burst_addr[Channels];
  logic [7:0] burst_len[Channels];
  logic ar_free;
  assign ar_free = !ar_valid_o || ar_ready_i;

  for (genvar c = 0; c < Channels; c++) begin : g_channel
    localparam int unsigned Slots = slots_of(c);

    logic [Slots*WordBits-1:0] own_words;
    logic [Slots-1:0] own_failed;
    logic [$clog2(Slots):0] own_level;
    assign words[c]  = (MostSlots * WordBits)'(own_words);
    assign failed[c] = MostSlots'(own_failed);
    assign level[c]  = LevelBits'(own_level);

    weft_region_channel #(
      .BusBytes   (BusBytes),
      .BufferWords(words_of(c)),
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
      .extent_valid_o(extent_valid[c]),
      .extent_ready_i(extent_ready[c]),
      .extent_o      (extent[c]),
      .words_o       (own_words),
      .failed_o      (own_failed),
      .level_o       (own_level),
      .pop_i         (pop[c][$clog2(Slots):0])
    );
  end

  logic unused_pops;  // of channels with fewer slots
  assign unused_pops = ^pop;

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
    .Lanes      (Lanes),
    .BusBytes   (BusBytes),
    .SubsetSize (SubsetSize),
    .HeaderBits (HeaderBits),
    .ClassOffset(ClassOffset)
  ) u_decoder (
    .job_valid_i   (job_valid),
    .job_ready_o   (job_ready),
    .job_i         (job),
    .widths_i      (widths),
    .widths_done_o (widths_done),
    .bases_i       (bases),
    .bases_done_o  (bases_done),
    .extent_valid_i(extent_valid),
    .extent_ready_o(extent_ready),
    .extent_i      (extent),
    .words_i       (words),
    .failed_i      (failed),
    .level_i       (level),
    .pop_o         (pop),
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
