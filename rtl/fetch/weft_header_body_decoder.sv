// Decodes header-body and raw streams, a beat a cycle, from two bit readers. A raw stream passes as
// one whose bodies all have eight planes and whose header region is empty.
//
//   [plan] -take-> [headers] -> [queue] -sum-> [sizes] -take-> [bodies] -unpack-> [out]
module weft_header_body_decoder
  import weft_pkg::*;
  import weft_fetch_pkg::*;
#(
  parameter  int unsigned Lanes          = 32,
  parameter  int unsigned SubsetSize     = 8,
  parameter  int unsigned HeaderBits     = 3,
  localparam int unsigned Subsets        = Lanes / SubsetSize,
  localparam int unsigned HeaderTakeBits = $clog2(Subsets * HeaderBits + 1),
  localparam int unsigned BodyTakeBits   = $clog2(8 * Lanes + 1)
) (
  input  logic                               clk_i,
  input  logic                               rst_ni,

  input  logic                               job_valid_i,
  output logic                               job_ready_o,
  input  job_t                               job_i,

  output logic                               header_valid_o,
  input  logic                               header_ready_i,
  output logic [HeaderTakeBits-1:0]          header_bits_o,
  output logic                               header_last_o,
  input  logic [Subsets-1:0][HeaderBits-1:0] headers_i,
  input  stream_status_e                     header_status_i,

  output logic                               body_valid_o,
  input  logic                               body_ready_i,
  output logic [BodyTakeBits-1:0]            body_bits_o,
  output logic                               body_last_o,
  input  logic [8*Lanes-1:0]                 bodies_i,
  input  stream_status_e                     body_status_i,

  output logic                               out_valid_o,
  input  logic                               out_ready_i,
  output logic [8*Lanes-1:0]                 out_data_o,
  output logic [Subsets-1:0]                 out_keep_o,
  output logic [Subsets-1:0]                 out_empty_o,
  output logic                               out_last_o,
  output stream_status_e                     out_status_o
);
  localparam int unsigned BeatBits = SubsetCountBits - $clog2(Subsets);
  localparam int unsigned CountBits = $clog2(Subsets + 1);
  localparam int unsigned PlaneBits = $clog2(8 * Subsets + 1);

  // What travels beside a beat's data.
  typedef struct packed {
    logic [CountBits-1:0] subsets;
    logic                 raw;
    logic                 last;
    stream_status_e       status;  // so far
  } beat_t;

  function automatic logic [Subsets-1:0] keep_of(logic [CountBits-1:0] subsets);
    return ~({Subsets{1'b1}} << subsets);
  endfunction

  // Each stage moves on when the next is empty or moves on too.
  logic plan_valid_q, headers_valid_q, sizes_valid_q, bodies_valid_q;
  logic queue_room, queue_valid, to_plan, to_headers, to_sizes, to_bodies, to_out;
  assign to_out         = bodies_valid_q && (!out_valid_o || out_ready_i);
  assign body_valid_o   = sizes_valid_q && (!bodies_valid_q || to_out);
  assign to_bodies      = body_valid_o && body_ready_i;
  assign to_sizes       = queue_valid && (!sizes_valid_q || to_bodies);
  assign header_valid_o = plan_valid_q && (!headers_valid_q || queue_room);
  assign to_headers     = header_valid_o && header_ready_i;
  assign to_plan        = job_valid_i && (!plan_valid_q || to_headers);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      plan_valid_q    <= 1'b0;
      headers_valid_q <= 1'b0;
      sizes_valid_q   <= 1'b0;
      bodies_valid_q  <= 1'b0;
      out_valid_o     <= 1'b0;
    end else begin
      plan_valid_q    <= to_plan || (plan_valid_q && !to_headers);
      headers_valid_q <= to_headers || (headers_valid_q && !queue_room);
      sizes_valid_q   <= to_sizes || (sizes_valid_q && !to_bodies);
      bodies_valid_q  <= to_bodies || (bodies_valid_q && !to_out);
      out_valid_o     <= to_out || (out_valid_o && !out_ready_i);
    end
  end

  // Cut the job into beats.
  logic [BeatBits-1:0] beat_q;
  logic [CountBits-1:0] subsets;
  logic refused, last;
  assign refused     = job_i.verdict != StreamOk;
  assign last        = refused || beat_q == BeatBits'(32'(job_i.last_subset) / Subsets);
  assign subsets     = refused ? '0 :
                       CountBits'(last ? 32'(job_i.last_subset) % Subsets + 1 : Subsets);
  assign job_ready_o = to_plan && last;

  beat_t plan_q;
  logic [2:0] plan_omitted_q;
  always_ff @(posedge clk_i) begin
    if (!rst_ni || job_ready_o) beat_q <= '0;
    else if (to_plan) beat_q <= beat_q + 1'b1;
    if (to_plan) begin
      plan_q         <= '{subsets, job_i.raw, last, job_i.verdict};
      plan_omitted_q <= job_i.omitted;
      header_bits_o  <= job_i.raw ? '0 : HeaderTakeBits'(subsets * HeaderBits);
    end
  end

  // Take each beat's headers.
  assign header_last_o = plan_q.last;

  beat_t headers_beat_q;
  logic [2:0] omitted_q;
  always_ff @(posedge clk_i) begin
    if (to_headers) begin
      headers_beat_q <= plan_q;
      omitted_q      <= plan_omitted_q;
    end
  end

  // The queue keeps the two readers' handshakes out of each other's timing paths.
  beat_t beat;
  logic [2:0] omitted;
  logic [Subsets-1:0][HeaderBits-1:0] headers;
  logic [$bits(stream_status_e)-1:0] header_status;
  weft_fifo #(
    .Width($bits(beat) + $bits(omitted) + $bits(headers) + $bits(header_status))
  ) u_queue (
    .clk_i,
    .rst_ni,
    .in_valid_i (headers_valid_q),
    .in_ready_o (queue_room),
    .in_data_i  ({headers_beat_q, omitted_q, header_status_i, headers_i}),
    .out_valid_o(queue_valid),
    .out_ready_i(to_sizes),
    .out_data_o ({beat, omitted, header_status, headers})
  );

  // Turn the headers into sizes, and those into offsets.
  function automatic logic [3:0] size_of(logic [3:0] header);
    return HeaderBits == 3 ? header + 4'(header[2:0] >= omitted) : header;
  endfunction

  beat_t sizes_beat_q;
  logic [Subsets-1:0][3:0] sizes_q;
  logic [Subsets-1:0][7:0] offsets_q;
  logic [PlaneBits-1:0] planes_q;
  logic bad_header_q;  // earlier in this stream
  always_ff @(posedge clk_i) begin
    if (to_sizes) begin
      automatic logic [PlaneBits-1:0] ends[Subsets];
      automatic logic bad_header = bad_header_q;
      for (int unsigned s = 0; s < Subsets; s++) begin
        automatic logic [3:0] size = beat.raw ? 4'd8 : size_of(4'(headers[s]));
        if (CountBits'(s) >= beat.subsets) size = '0;
        if (HeaderBits == 4 && size > 4'd8) begin
          bad_header = 1'b1;
          size       = '0;
        end
        sizes_q[s] <= size;
        ends[s] = PlaneBits'(size);
      end
      // A prefix sum of logarithmic depth.
      for (int unsigned span = 1; span < Subsets; span *= 2) begin
        for (int unsigned s = 0; s < Subsets; s++) begin
          if (s / span % 2 == 1) ends[s] += ends[s/span*span-1];
        end
      end
      offsets_q[0] <= '0;
      for (int unsigned s = 1; s < Subsets; s++) offsets_q[s] <= 8'(ends[s-1]);
      planes_q            <= ends[Subsets-1];
      bad_header_q        <= bad_header && !beat.last;
      sizes_beat_q        <= beat;
      sizes_beat_q.status <= worse(worse(beat.status, stream_status_e'(header_status)),
                                   bad_header ? StreamBadHeader : StreamOk);
    end
    if (!rst_ni) bad_header_q <= 1'b0;
  end

  // Take the bodies.
  assign body_bits_o = BodyTakeBits'(planes_q * SubsetSize);
  assign body_last_o = sizes_beat_q.last;

  beat_t bodies_beat_q;
  logic [Subsets-1:0][3:0] body_sizes_q;
  logic [Subsets-1:0][7:0] body_offsets_q;
  always_ff @(posedge clk_i) begin
    if (to_bodies) begin
      bodies_beat_q  <= sizes_beat_q;
      body_sizes_q   <= sizes_q;
      body_offsets_q <= offsets_q;
    end
  end

  // Unpack them.
  for (genvar s = 0; s < Subsets; s++) begin : g_lane
    weft_subset_unpacker #(
      .SubsetSize(SubsetSize),
      .Index     (s)
    ) u_unpacker (
      .clk_i,
      .enable_i(to_out),
      .bodies_i(bodies_i[8*SubsetSize*(s+1)-1:0]),
      .offset_i(body_offsets_q[s]),
      .size_i  (body_sizes_q[s]),
      .raw_i   (bodies_beat_q.raw),
      .deltas_o(out_data_o[8*SubsetSize*s+:8*SubsetSize]),
      .empty_o (out_empty_o[s])
    );
  end

  always_ff @(posedge clk_i) begin
    if (to_out) begin
      out_keep_o   <= keep_of(bodies_beat_q.subsets);
      out_last_o   <= bodies_beat_q.last;
      out_status_o <= bodies_beat_q.last ? worse(bodies_beat_q.status, body_status_i) : StreamOk;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && out_valid_o) begin
      OnlyLastBeatIsRagged : assert (out_last_o || &out_keep_o);
      UnkeptSubsetsAreEmpty : assert (&(out_keep_o | out_empty_o));
    end
  end
endmodule
