// Any one beat, under any stalls and between any others, takes from each reader the bits that the
// specification takes and gives its lanes the inputs that lane_proof needs. The readers are cut
// away: they grant takes at any time and show any bits.
module decoder_proof
  import weft_pkg::*;
  import weft_fetch_pkg::*;
  import format_pkg::*;
#(
  parameter int unsigned Lanes    = 32,
  parameter int unsigned BusBytes = 32
) (
  input logic    clk_i,
  input logic    rst_ni,
  input logic    job_valid_i,
  input job_t    job_i,
  input widths_t widths_i,
  input bases_t  bases_i,
  input logic    out_ready_i,
  input logic    watch_i
);
  localparam int unsigned Subsets = Lanes / M;
  typedef logic [3:0] count_t;

  logic job_ready_o, widths_done_o, bases_done_o, out_valid_o, out_last_o;
  logic [Subsets-1:0][8*M-1:0] out_data_o;
  logic [Subsets-1:0] out_keep_o, out_empty_o;
  stream_status_e out_status_o;
  weft_decoder #(.Lanes(Lanes), .BusBytes(BusBytes)) dut (
    .clk_i, .rst_ni, .job_valid_i, .job_ready_o, .job_i, .widths_i, .widths_done_o, .bases_i,
    .bases_done_o, .out_valid_o, .out_ready_i, .out_data_o, .out_keep_o, .out_empty_o, .out_last_o,
    .out_status_o
  );

  weft_handshake_checker #(.Width($bits(job_t))) u_assumed_job (
    .valid_i(job_valid_i), .ready_i(job_ready_o), .data_i(job_i), .*
  );
  weft_handshake_checker #(.Width(Subsets + 4)) u_out (
    .valid_i(out_valid_o), .ready_i(out_ready_i),
    .data_i({out_keep_o, out_last_o, out_status_o}), .*
  );

  // A beat is a job and the number of its subsets that came before.
  typedef struct packed {
    job_t                       job;
    logic [SubsetCountBits-1:0] first;
  } place_t;

  function automatic beat_t beat_at(place_t place);
    logic [SubsetCountBits-1:0] beyond = place.job.last_subset - place.first;
    if (place.job.verdict != StreamOk) return '{place.job.coding, '0, 1'b1, place.job.verdict};
    if (beyond >= Subsets) return '{place.job.coding, 6'(Subsets), 1'b0, StreamOk};
    return '{place.job.coding, 6'(beyond) + 6'd1, 1'b1, StreamOk};
  endfunction

  function automatic logic starts_group(place_t place, int unsigned subset);
    logic [4:0] position = 5'((place.first + subset) * M);
    return place.job.coding.groups != '0 &&
           (position & 5'((4 << place.job.coding.groups) - 1)) == '0;
  endfunction

  function automatic logic mid_group(place_t place);
    return place.job.coding.groups != '0 && !starts_group(place, 0);
  endfunction

  // The planner goes through each job's beats in order.
  logic [SubsetCountBits-1:0] first_q;
  place_t upcoming, planned_q;
  beat_t upcoming_beat;
  assign upcoming      = '{job_i, first_q};
  assign upcoming_beat = beat_at(upcoming);

  always_ff @(posedge clk_i) begin
    if (dut.u_planner.advance) begin
      planned_q <= upcoming;
      first_q   <= upcoming_beat.last ? '0 : first_q + SubsetCountBits'(Subsets);
    end
    if (!rst_ni) first_q <= '0;
  end

  // The watched beat and the bits that it finds: any at all, but constant.
  struct packed {
    place_t                      place;
    table_t                      entries;
    logic [Subsets-1:0]          groups;
    logic [Subsets-1:0][M-1:0]   mask;
    logic [4*Lanes-1:0]          headers;
    logic [Subsets-1:0][8*M-1:0] payload;
    stream_status_e [3:0]        statuses;  // in the order of the regions
  } watched_q;
  always_ff @(posedge clk_i) watched_q <= watched_q;

  beat_t beat;
  coding_t coding;
  widths_t widths;
  bases_t bases;
  logic [Subsets-1:0] kept, group_bit, live;
  logic [4:0] groups_taken;
  assign beat   = beat_at(watched_q.place);
  assign coding = beat.coding;

  always_comb begin
    automatic logic current = watched_q.groups[0];  // still showing, if an earlier beat took it
    groups_taken = '0;
    for (int unsigned s = 0; s < Subsets; s++) begin
      kept[s] = s < beat.subsets;
      if (kept[s] && starts_group(watched_q.place, s)) begin
        current = 1'(watched_q.groups >> groups_taken);
        groups_taken += 5'd1;
      end
      group_bit[s] = current;
      live[s]      = kept[s] && coding.classed && (coding.groups == '0 || current);
    end
    for (int unsigned k = 0; k < 16; k++) begin
      {widths[k], bases[k]} = {1'b0, watched_q.entries[k].width, watched_q.entries[k].base};
    end
  end

  // A bus error wins, and then the first fault in order.
  function automatic beat_t beat_after(int unsigned regions);
    beat_t result = beat;
    for (int unsigned r = 0; r < regions; r++) begin
      if (result.status == StreamOk) result.status = watched_q.statuses[r];
    end
    for (int unsigned r = 0; r < regions; r++) begin
      if (watched_q.statuses[r] == StreamBusError) result.status = StreamBusError;
    end
    return result;
  endfunction

  // Ports 0 to 3 are the takes, in the order of the regions, and port 4 is the output. The n-th
  // transfer at each belongs to the n-th beat. Two stages lie between each port and the next.
  logic [4:0] offers, passes, its_turn;
  logic [7:0] full, in_stage;
  count_t [4:0] passed_q;
  count_t ticket_q;
  logic [2:0] reached_q;  // how many ports the watched beat has passed
  beat_t last_beat;
  assign full = {
    out_valid_o, dut.u_beats.bodies_valid_q, dut.u_beats.sizes_valid_q, dut.u_beats.headers_valid_q,
    dut.beat_valid, dut.g_presence.u_presence.mask_valid_q, dut.g_presence.u_presence.live_valid_q,
    dut.g_presence.u_presence.groups_valid_q
  };
  assign last_beat   = beat_after(4);
  assign offers[4]   = out_valid_o;
  assign passes[4]   = out_valid_o && out_ready_i;
  assign its_turn[0] = reached_q == 0 && watch_i && offers[0];

  always_ff @(posedge clk_i) begin
    for (int unsigned k = 0; k < 5; k++) passed_q[k] <= passed_q[k] + count_t'(passes[k]);
    if (reached_q == 0) ticket_q <= passed_q[0];
    if ((its_turn & passes) != '0) reached_q <= reached_q + 1'b1;
    if (!rst_ni) {passed_q, reached_q} <= '0;
  end

  for (genvar k = 0; k < 4; k++) begin : g_port
    count_t ahead;
    logic shown;
    assign offers[k]       = dut.g_take[3-k].valid;
    assign passes[k]       = offers[k] && dut.g_take[3-k].ready;
    assign ahead           = ticket_q - passed_q[k+1];
    assign its_turn[k+1]   = reached_q == k + 1 && ahead == '0 && offers[k+1];
    assign in_stage[2*k]   = reached_q == k + 1 && full[2*k] && ahead == count_t'(full[2*k+1]);
    assign in_stage[2*k+1] = reached_q == k + 1 && full[2*k+1] && ahead == '0;
    assign shown           = reached_q == k + 1 && passed_q[k] == ticket_q + 1'b1;

    weft_handshake_checker #(.Width(16)) u_take (
      .valid_i(offers[k]), .ready_i(dut.g_take[3-k].ready),
      .data_i(16'({dut.g_take[3-k].last, dut.g_take[3-k].bits})), .*
    );

    always_ff @(posedge clk_i) begin
      if (rst_ni) begin
        if (shown) begin
          ReaderShowsTheTake :
          assume (dut.g_take[3-k].status == watched_q.statuses[k] &&
                  dut.g_take[3-k].window == (k == 0 ? watched_q.groups : k == 1 ? watched_q.mask :
                                             k == 2 ? watched_q.headers : watched_q.payload));
        end
        NoBeatLostOrAdded :
        assert (passed_q[k] - passed_q[k+1] == count_t'(full[2*k]) + count_t'(full[2*k+1]));
        if (its_turn[k]) LastTakeEndsRegion : assert (dut.g_take[3-k].last == beat.last);
        LemmaInAStage : assert (reached_q != k + 1 || in_stage[2*k+:2] != '0);
      end
    end
  end

  logic [Subsets-1:0] groups_were_q;
  logic took_groups_q, next_is_mid_group, carried;
  beat_t groups_beat;
  always_ff @(posedge clk_i) begin
    groups_were_q <= dut.g_take[GroupChannel].window;
    took_groups_q <= passes[0] && dut.g_take[GroupChannel].bits != '0;
  end
  assign next_is_mid_group = dut.plan_valid ? mid_group(planned_q) : mid_group(upcoming);
  assign groups_beat = dut.g_presence.u_presence.groups_beat_q;
  assign carried = dut.g_presence.u_presence.live_q[0] == dut.g_take[GroupChannel].window[0];

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      JobIsParsed : assume (is_parsed(job_i));
      if (its_turn[0]) WatchesThisBeat : assume (planned_q == watched_q.place);
      GroupsStayShown : assume (took_groups_q || dut.g_take[GroupChannel].window == groups_were_q);
      if (in_stage[4]) WidthsAreItsOwn : assume (widths_i == widths);
      if (in_stage[6]) BasesAreItsOwn : assume (bases_i == bases);

      JobEndsWithLastBeat : assert (job_ready_o == (dut.u_planner.advance && upcoming_beat.last));
      if (its_turn[0]) TakesItsGroups : assert (dut.g_take[GroupChannel].bits == groups_taken);
      if (its_turn[1] && !coding.masked) TakesNoMask : assert (dut.g_take[MaskChannel].bits == '0);
      if (in_stage[3] && !coding.classed) begin
        TakesItsHeaders :
        assert (dut.g_take[HeaderChannel].bits == (coding.raw ? 0 : beat.subsets * H));
      end
      if (in_stage[4]) begin
        WidthsEndWithStream :
        assert (widths_done_o == (dut.u_beats.to_sizes && beat.last && coding.classed));
      end
      if (in_stage[6]) begin
        BasesEndWithStream :
        assert (bases_done_o == (dut.u_beats.to_out && beat.last && coding.classed));
      end
      if (in_stage[7]) begin
        OutputMatches :
        assert (out_keep_o == kept && out_last_o == beat.last &&
                out_status_o == (beat.last ? last_beat.status : StreamOk));
      end

      LemmaPlanner :
      assert (dut.u_planner.beat_q * Subsets == 32'(first_q) &&
              (first_q == '0 ||
               job_valid_i && job_i.verdict == StreamOk && first_q <= job_i.last_subset));
      if (dut.plan_valid) begin
        LemmaPlanned :
        assert (dut.plan == beat_at(planned_q) && is_parsed(planned_q.job) &&
                planned_q.first % Subsets == 0 &&
                (planned_q.job.verdict == StreamOk || planned_q.first == '0) &&
                (planned_q.job.coding.groups == '0 || dut.mid_group == mid_group(planned_q)) &&
                (first_q == '0 || planned_q == {job_i, first_q - SubsetCountBits'(Subsets)}));
      end
      if (next_is_mid_group) begin
        LemmaGroupGoesOn :
        assert (full[0] ? groups_beat.subsets != '0 && groups_beat.coding.groups != '0 : carried);
      end
      if (full[0] && dut.g_presence.u_presence.mid_group_q && groups_beat.coding.groups != '0) begin
        LemmaGroupCarried : assert (carried && Lanes < 32);
      end
      LemmaWatched :
      assert (!dut.u_beats.bad_header_q &&
              (reached_q == 0 ||
               is_parsed(watched_q.place.job) && watched_q.place.first % Subsets == 0));
      LemmaGroups :
      assert (!in_stage[0] || groups_beat == beat &&
              (coding.groups == '0 ||
               dut.g_presence.u_presence.mid_group_q == mid_group(watched_q.place)));
      LemmaLive :
      assert (!in_stage[1] || dut.g_presence.u_presence.live_beat_q == beat_after(1) &&
              dut.g_presence.u_presence.live_q == live &&
              (coding.masked || dut.g_take[MaskChannel].bits == '0));
      LemmaMask :
      assert (!in_stage[2] || dut.g_presence.u_presence.mask_beat_q == beat_after(1) &&
              dut.g_presence.u_presence.mask_live_q == live);
      LemmaPresence : assert (!in_stage[3] || dut.beat == beat_after(2));
      LemmaHeaders : assert (!in_stage[4] || dut.u_beats.headers_beat_q == beat_after(2));
      LemmaSizes : assert (!in_stage[5] || dut.u_beats.sizes_beat_q == beat_after(3));
      LemmaBodies : assert (!in_stage[6] || dut.u_beats.bodies_beat_q == beat_after(3));

      if (its_turn[4] && ticket_q != '0) begin
        Raw : cover (coding.raw && &kept);
        HeaderBody : cover (!coding.raw && !coding.classed && &kept && !beat.last);
        FourLayers : cover (coding.groups == 3 && coding.masked && coding.class_bits == 4 && &live);
        Refused : cover (kept == '0);
      end
    end
  end

  for (genvar s = 0; s < Subsets; s++) begin : each_subset
    logic [7:0] mask_taken_o, classes_taken_o, payload_taken_o;
    logic [3:0] planes_o;
    logic [M-1:0] coded_o;
    logic [M-1:0][3:0] class_o;
    logic [M-1:0][2:0] width_o;
    subset_spec #(.M(M)) spec (
      .coding_i   (coding),
      .table_i    (watched_q.entries),
      .kept_i     (kept[s]),
      .group_bit_i(group_bit[s]),
      .mask_i     (watched_q.mask[s]),
      .header_i   (watched_q.headers[H*s+:H]),
      .classes_i  (watched_q.headers[4*M*s+:4*M]),
      .payload_i  (watched_q.payload[s]),
      .deltas_o   (),
      .*
    );

    // A part runs from its start to the next one's, so the parts tile the take.
    logic [2:0][11:0] from, to;
    for (genvar c = 0; c < 3; c++) begin : g_part
      assign from[c] = s == 0 ? '0 : 12'(dut.g_take[c].starts[s]);
      assign to[c]   = 12'(s == Subsets - 1 ? dut.g_take[c].bits
                                            : dut.g_take[c].starts[(s+1)%Subsets]);
    end

    function automatic logic as_specified(logic [M-1:0] present, logic [M-1:0][3:0] classes,
                                          logic [M-1:0][2:0] class_widths, logic [3:0] planes);
      logic same = present == coded_o && class_widths == width_o;
      for (int unsigned i = 0; i < M; i++) same &= !coded_o[i] || classes[i] == class_o[i];
      return coding.classed ? same : planes == planes_o;
    endfunction

    always_ff @(posedge clk_i) begin
      if (rst_ni) begin
        if (in_stage[1] && coding.masked) begin
          TakesItsMask : assert (to[MaskChannel] == from[MaskChannel] + 12'(mask_taken_o));
        end
        if (in_stage[3]) begin
          TakesItsClasses :
          assert (coding.classed ? to[HeaderChannel] == from[HeaderChannel] + 12'(classes_taken_o)
                                 : from[HeaderChannel] == 4 * M * s);
        end
        if (in_stage[5]) begin
          TakesItsPayload :
          assert (to[PayloadChannel] == from[PayloadChannel] + 12'(payload_taken_o));
        end
        if (reached_q != 0) begin  // with a legal first bit, the readers' TakeFitsWindow follows
          PartsFitTheirWindows :
          assert (mask_taken_o <= M && classes_taken_o <= 4 * M &&
                  (coding.classed ? payload_taken_o <= 7 * M
                                  : payload_taken_o <= 8 * M && payload_taken_o % M == 0));
        end
        if (in_stage[6]) begin
          LanesGetTheirInputs :
          assert (as_specified(dut.u_beats.g_lane[s].u_unpacker.present_i,
                               dut.u_beats.g_lane[s].u_unpacker.classes_i,
                               dut.u_beats.g_lane[s].u_unpacker.widths_i,
                               dut.u_beats.g_lane[s].u_unpacker.planes_i) &&
                  dut.u_beats.g_lane[s].u_unpacker.raw_i == coding.raw &&
                  dut.u_beats.g_lane[s].u_unpacker.classed_i == coding.classed &&
                  dut.u_beats.g_lane[s].u_unpacker.bases_i == bases &&
                  dut.u_beats.g_lane[s].u_unpacker.body_i == watched_q.payload[s]);
        end
        LanesDriveTheOutput :
        assert (dut.u_beats.g_lane[s].u_unpacker.enable_i == (full[6] && (!full[7] || passes[4])) &&
                dut.u_beats.g_lane[s].u_unpacker.deltas_o == out_data_o[s] &&
                dut.u_beats.g_lane[s].u_unpacker.empty_o == out_empty_o[s]);

        if (coding.classed) begin
          LemmaPresent : assert (!in_stage[3] || dut.present[M*s+:M] == coded_o);
          LemmaPresentKept : assert (!in_stage[4] || dut.u_beats.present_q[s] == coded_o);
        end
        LemmaClasses :
        assert (!in_stage[5] ||
                as_specified(dut.u_beats.sizes_present_q[s], dut.u_beats.sizes_classes_q[s],
                             dut.u_beats.sizes_widths_q[s], dut.u_beats.sizes_classes_q[s][0]));
      end
    end
  end
endmodule
