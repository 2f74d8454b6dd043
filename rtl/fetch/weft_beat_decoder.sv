// Decodes a beat a cycle from the header and payload readers. All schemes share the stages. A raw
// stream passes as header-body with eight planes in every body and no headers; class-offset has
// classes for headers and offsets for bodies.
//
//   beat -take-> [headers] -sum-> [sizes] -take-> [bodies] -unpack-> [out]
module weft_beat_decoder
  import weft_pkg::*;
  import weft_fetch_pkg::*;
#(
  parameter  int unsigned Lanes        = 32,
  parameter  int unsigned SubsetSize   = 8,
  parameter  int unsigned HeaderBits   = 3,
  parameter  bit          ClassOffset  = 1'b1,
  localparam int unsigned Subsets      = Lanes / SubsetSize,
  localparam int unsigned HeaderWindow =
      window_bits(HeaderChannel, Lanes, Subsets * HeaderBits, ClassOffset),
  localparam type         bit_count_t  = logic [$clog2(8*Lanes+1)-1:0]
) (
  input  logic                     clk_i,
  input  logic                     rst_ni,

  input  logic                     in_valid_i,
  output logic                     in_ready_o,
  input  beat_t                    in_beat_i,
  input  logic [Lanes-1:0]         present_i,  // class-offset: the lanes that have a code

  // The table of the class-offset stream in each of the two stages that need one.
  input  widths_t                  widths_i,
  output logic                     widths_done_o,
  input  bases_t                   bases_i,
  output logic                     bases_done_o,

  output logic                     header_valid_o,
  input  logic                     header_ready_i,
  input  logic [HeaderWindow-1:0]  headers_i,  // classes have a part for each subset
  input  stream_status_e           header_status_i,

  output logic                     body_valid_o,
  input  logic                     body_ready_i,
  output bit_count_t               body_bits_o,
  output bit_count_t [Subsets-1:0] body_starts_o,
  output logic                     body_last_o,
  input  logic [8*Lanes-1:0]       bodies_i,   // a part for each subset
  input  stream_status_e           body_status_i,

  output logic                     out_valid_o,
  input  logic                     out_ready_i,
  output logic [8*Lanes-1:0]       out_data_o,
  output logic [Subsets-1:0]       out_keep_o,
  output logic [Subsets-1:0]       out_empty_o,
  output logic                     out_last_o,
  output stream_status_e           out_status_o
);
  localparam int unsigned Half = SubsetSize / 2;
  typedef logic [SubsetSize-1:0][3:0] subset_classes_t;
  typedef logic [SubsetSize-1:0][2:0] subset_widths_t;

  // Each stage moves on when the next is empty or moves on too.
  logic headers_valid_q, sizes_valid_q, bodies_valid_q;
  logic to_sizes, to_bodies, to_out;
  assign to_out         = bodies_valid_q && (!out_valid_o || out_ready_i);
  assign body_valid_o   = sizes_valid_q && (!bodies_valid_q || to_out);
  assign to_bodies      = body_valid_o && body_ready_i;
  assign to_sizes       = headers_valid_q && (!sizes_valid_q || to_bodies);
  assign header_valid_o = in_valid_i && (!headers_valid_q || to_sizes);
  assign in_ready_o     = header_valid_o && header_ready_i;

  always_ff @(posedge clk_i) begin
    headers_valid_q <= rst_ni && (in_ready_o || (headers_valid_q && !to_sizes));
    sizes_valid_q   <= rst_ni && (to_sizes || (sizes_valid_q && !to_bodies));
    bodies_valid_q  <= rst_ni && (to_bodies || (bodies_valid_q && !to_out));
    out_valid_o     <= rst_ni && (to_out || (out_valid_o && !out_ready_i));
  end

  // Take each beat's headers or classes.
  beat_t headers_beat_q;
  logic [Subsets-1:0][SubsetSize-1:0] present_q;
  always_ff @(posedge clk_i) begin
    if (in_ready_o) begin
      headers_beat_q <= in_beat_i;
      present_q      <= present_i;
    end
  end

  logic [Subsets-1:0][4*SubsetSize-1:0] class_parts;
  assign class_parts = (4 * Lanes)'(headers_i);

  // Brings a subset's classes, which lie back to back, to the lanes that have a code. The upper
  // half skips the lower's in one step, which halves the chain of multiplexers.
  function automatic subset_classes_t classes_of(logic [4*SubsetSize-1:0] fields,
                                                 logic [SubsetSize-1:0] present);
    subset_classes_t waiting = headers_beat_q.coding.class_bits == 3'd4 ? fields : '0;
    subset_classes_t upper = '0;
    logic [Half:0] skip = 1;  // one-hot
    for (int unsigned bits = 1; bits < 4; bits++) begin
      if (headers_beat_q.coding.class_bits == 3'(bits)) begin
        for (int unsigned i = 0; i < SubsetSize; i++) begin
          waiting[i] = 4'(fields >> i * bits) & 4'((1 << bits) - 1);
        end
      end
    end
    for (int unsigned i = 0; i < Half; i++) skip <<= present[i];
    for (int unsigned n = 0; n <= Half; n++) upper |= skip[n] ? waiting >> 4 * n : '0;
    for (int unsigned i = 0; i < SubsetSize; i++) begin
      if (i == Half) waiting = upper;
      classes_of[i] = waiting[0];
      waiting >>= {present[i], 2'b00};
    end
  endfunction

  // Find the size of each subset's body, and from those where each starts.
  function automatic logic [3:0] planes_of(logic [3:0] header);
    if (headers_beat_q.coding.raw) return 4'd8;
    return HeaderBits == 3 ? header + 4'(header[2:0] >= headers_beat_q.coding.omitted) : header;
  endfunction

  function automatic subset_widths_t widths_of(logic [SubsetSize-1:0][3:0] classes,
                                               logic [SubsetSize-1:0] present);
    for (int unsigned i = 0; i < SubsetSize; i++) begin
      widths_of[i] = width_of(widths_i, classes[i], present[i]);
    end
  endfunction

  function automatic bit_count_t total_of(subset_widths_t widths);
    logic [$clog2(8*SubsetSize)-1:0] total = '0;
    for (int unsigned i = 0; i < SubsetSize; i++) total += $bits(total)'(widths[i]);
    return bit_count_t'(total);
  endfunction

  beat_t sizes_beat_q;
  subset_widths_t [Subsets-1:0] sizes_widths_q;
  logic [Subsets-1:0][SubsetSize-1:0] sizes_present_q;
  logic [Subsets-1:0][SubsetSize-1:0][3:0] sizes_classes_q;  // or the planes, in lane 0
  logic bad_header_q;  // earlier in this stream
  always_ff @(posedge clk_i) begin
    if (to_sizes) begin
      automatic bit_count_t ends[Subsets];
      automatic logic bad_header = bad_header_q;
      for (int unsigned s = 0; s < Subsets; s++) begin
        if (ClassOffset && headers_beat_q.coding.classed) begin
          automatic subset_classes_t classes = classes_of(class_parts[s], present_q[s]);
          automatic subset_widths_t widths = widths_of(classes, present_q[s]);
          sizes_classes_q[s] <= classes;
          sizes_widths_q[s]  <= widths;
          ends[s] = total_of(widths);
        end else begin
          automatic logic [3:0] planes = planes_of(4'(headers_i[s*HeaderBits+:HeaderBits]));
          if (6'(s) >= headers_beat_q.subsets) planes = '0;
          if (HeaderBits == 4 && planes > 4'd8) begin
            bad_header = 1'b1;
            planes     = '0;
          end
          sizes_classes_q[s][0] <= planes;
          ends[s] = bit_count_t'(planes * SubsetSize);
        end
      end
      // A prefix sum of logarithmic depth.
      for (int unsigned span = 1; span < Subsets; span *= 2) begin
        for (int unsigned s = 0; s < Subsets; s++) begin
          if (s / span % 2 == 1) ends[s] += ends[s/span*span-1];
        end
      end
      body_starts_o[0] <= '0;
      for (int unsigned s = 1; s < Subsets; s++) body_starts_o[s] <= ends[s-1];
      body_bits_o         <= ends[Subsets-1];
      sizes_present_q     <= present_q;
      bad_header_q        <= bad_header && !headers_beat_q.last;
      sizes_beat_q        <= headers_beat_q;
      sizes_beat_q.status <= worse(worse(headers_beat_q.status, header_status_i),
                                   bad_header ? StreamBadHeader : StreamOk);
    end
    if (!rst_ni) bad_header_q <= 1'b0;
  end
  assign widths_done_o = to_sizes && headers_beat_q.last && headers_beat_q.coding.classed;

  // Take the bodies.
  assign body_last_o = sizes_beat_q.last;

  beat_t bodies_beat_q;
  subset_widths_t [Subsets-1:0] bodies_widths_q;
  logic [Subsets-1:0][SubsetSize-1:0] bodies_present_q;
  logic [Subsets-1:0][SubsetSize-1:0][3:0] bodies_classes_q;
  always_ff @(posedge clk_i) begin
    if (to_bodies) begin
      bodies_beat_q    <= sizes_beat_q;
      bodies_widths_q  <= sizes_widths_q;
      bodies_present_q <= sizes_present_q;
      bodies_classes_q <= sizes_classes_q;
    end
  end

  // Unpack them.
  for (genvar s = 0; s < Subsets; s++) begin : g_lane
    weft_subset_unpacker #(
      .SubsetSize (SubsetSize),
      .ClassOffset(ClassOffset)
    ) u_unpacker (
      .clk_i,
      .enable_i (to_out),
      .body_i   (bodies_i[8*SubsetSize*s+:8*SubsetSize]),
      .raw_i    (bodies_beat_q.coding.raw),
      .planes_i (bodies_classes_q[s][0]),
      .classed_i(bodies_beat_q.coding.classed),
      .present_i(bodies_present_q[s]),
      .classes_i(bodies_classes_q[s]),
      .widths_i (bodies_widths_q[s]),
      .bases_i,
      .deltas_o (out_data_o[8*SubsetSize*s+:8*SubsetSize]),
      .empty_o  (out_empty_o[s])
    );
  end
  assign bases_done_o = to_out && bodies_beat_q.last && bodies_beat_q.coding.classed;

  always_ff @(posedge clk_i) begin
    if (to_out) begin
      out_keep_o   <= ~({Subsets{1'b1}} << bodies_beat_q.subsets);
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

  logic unused;  // what earlier stages have dealt with
  assign unused = ^bodies_beat_q.coding;
endmodule
