// A small decoder of raw and header-body streams for every m and h, written from docs/format.md.
// It reads a byte a cycle. docs/verify-your-decoder.md describes the ports.
module decoder (
  input  logic         clk_i,
  input  logic         rst_ni,

  input  logic         desc_valid_i,
  output logic         desc_ready_o,
  input  logic [31:0]  desc_i,

  output logic         mem_valid_o,
  input  logic         mem_ready_i,
  output logic [31:0]  mem_addr_o,
  input  logic [7:0]   mem_data_i,
  input  logic         mem_error_i,

  output logic         out_valid_o,
  input  logic         out_ready_i,
  output logic [127:0] out_deltas_o,
  output logic         out_empty_o,

  output logic         done_o,
  output logic [7:0]   status_o
);
  localparam logic [7:0] Ok = 0, BadDescriptor = 1, BusError = 2, BadHeader = 3, Truncated = 4,
                         Trailing = 5;
  localparam logic [2:0] Gather = 0, Start = 1, Header = 2, Body = 3, Emit = 4, Drain = 5, Done = 6;
  logic [2:0] state_q;

  // The descriptor. Any words after the sixth make it illegal, so they are only counted.
  logic [5:0] index_q;
  logic [31:0] format_q, subsets_q, addr0_q, length0_q, addr1_q, length1_q;
  wire [3:0] version = format_q[3:0], scheme = format_q[7:4], regions = format_q[11:8];
  wire [3:0] parameters = format_q[15:12], log2_m = format_q[19:16];
  wire [3:0] h = format_q[23:20], omitted = format_q[27:24];
  wire [4:0] m = 5'd1 << log2_m;
  wire [5:0] last_index = 6'd1 + {2'd0, parameters} + {1'b0, regions, 1'b0};
  wire raw = scheme == 0;

  function automatic logic fits(input logic [31:0] addr, input logic [31:0] length);
    fits = {1'b0, addr} + {4'd0, length[28:0]} <= 33'h1_0000_0000;
  endfunction

  wire raw_legal = regions == 1 && format_q[31:20] == 0 && length0_q[31:29] == 0;
  wire sizes_legal = h == 3 ? omitted >= 1 && omitted <= 7 : h == 4 && omitted == 0;
  wire first_bit_legal = length1_q[31:29] == 0 || (m == 4 && length1_q[31:29] == 4);
  wire header_body_legal = scheme == 1 && regions == 2 && format_q[31:28] == 0 && sizes_legal &&
                           first_bit_legal && fits(addr1_q, length1_q);
  wire count_legal = subsets_q != 0 && subsets_q >> (5'd29 - {1'b0, log2_m}) == 0;
  wire legal = version == 1 && parameters == 0 && log2_m >= 2 && log2_m <= 4 && count_legal &&
               fits(addr0_q, length0_q) && (raw ? raw_legal : header_body_legal);

  // A bit reader for each region: the bits taken, the bytes fetched, and the last three of them.
  logic [32:0] taken0_q, taken1_q;
  logic [29:0] fetched0_q, fetched1_q;
  logic [23:0] window0_q, window1_q;
  wire [29:0] bytes0 = {1'b0, length0_q[28:0]}, bytes1 = raw ? 30'd0 : {1'b0, length1_q[28:0]};

  // They share the memory port. Draining reads what is left, since a bus error there counts too.
  wire second = state_q == Drain ? fetched0_q >= bytes0 : state_q == Body && !raw;
  wire [32:0] taken = second ? taken1_q : taken0_q;
  wire [29:0] fetched = second ? fetched1_q : fetched0_q;
  wire [23:0] window = second ? window1_q : window0_q;
  wire [4:0] need = state_q == Header ? {1'b0, h} : raw ? 5'd8 : m;
  wire [32:0] level = {fetched, 3'd0} - taken;
  wire starved = {fetched, 3'd0} < taken + {28'd0, need};
  wire [23:0] field = (window >> (5'd24 - level[4:0])) & ~(24'hff_ffff << need);
  wire in_region = fetched < (second ? bytes1 : bytes0);
  wire fetch = state_q == Drain ? in_region : (state_q == Header || state_q == Body) && starved;

  assign mem_valid_o = fetch && in_region;
  assign mem_addr_o  = (second ? addr1_q : addr0_q) + {2'd0, fetched};
  wire [7:0] next_byte = in_region ? mem_data_i : 8'd0;  // past its end, a region reads as 0

  logic [31:0] left_q;
  logic [4:0] size_q, step_q;  // planes of a body, or bytes of a raw subset
  logic [127:0] codes_q;
  logic bus_error_q, bad_header_q;
  wire [3:0] header = field[3:0];
  wire [4:0] size = h == 3 && header >= omitted ? {1'b0, header} + 5'd1 : {1'b0, header};

  function automatic logic [127:0] spread(input logic [15:0] plane);
    spread = 0;
    for (int i = 0; i < 16; i++) spread[8*i] = plane[i];
  endfunction

  function automatic logic [127:0] to_deltas(input logic [127:0] codes);
    for (int i = 0; i < 16; i++) begin
      to_deltas[8*i+:8] = codes[8*i] ? ~(codes[8*i+:8] >> 1) : codes[8*i+:8] >> 1;
    end
  endfunction

  function automatic logic [7:0] judge(input logic [32:0] bits, input logic [29:0] bytes);
    logic [32:0] needed;
    needed = (bits + 7) >> 3;
    if ({3'd0, bytes} < needed) judge = Truncated;
    else if ({3'd0, bytes} > needed) judge = Trailing;
    else judge = Ok;
  endfunction

  wire [7:0] fault0 = judge(taken0_q, bytes0), fault1 = judge(taken1_q, bytes1);
  wire [7:0] region_fault = fault0 != Ok ? fault0 : bad_header_q ? BadHeader : fault1;

  assign desc_ready_o = state_q == Gather;
  assign out_valid_o  = state_q == Emit;
  assign out_deltas_o = raw ? codes_q : to_deltas(codes_q);
  assign out_empty_o  = codes_q == 0;
  assign done_o       = state_q == Done;
  assign status_o     = !legal ? BadDescriptor : bus_error_q ? BusError : region_fault;

  always @(posedge clk_i) begin
    if (!rst_ni) begin
      state_q <= Gather;
      index_q <= 0;
      {addr0_q, length0_q, addr1_q, length1_q} <= 0;
    end else if (fetch) begin
      if (mem_ready_i || !in_region) begin
        if (second) {fetched1_q, window1_q} <= {fetched + 30'd1, next_byte, window[23:8]};
        else {fetched0_q, window0_q} <= {fetched + 30'd1, next_byte, window[23:8]};
        if (in_region && mem_error_i) bus_error_q <= 1;
      end
    end else begin
      case (state_q)
        Gather:
        if (desc_valid_i) begin
          case (index_q)
            0: format_q <= desc_i;
            1: subsets_q <= desc_i;
            2: addr0_q <= desc_i;
            3: length0_q <= desc_i;
            4: addr1_q <= desc_i;
            default: length1_q <= desc_i;
          endcase
          index_q <= index_q + 1;
          if (index_q != 0 && index_q == last_index) state_q <= Start;
        end
        Start: begin
          taken0_q <= {30'd0, length0_q[31:29]};
          taken1_q <= raw ? 0 : {30'd0, length1_q[31:29]};
          {fetched0_q, fetched1_q, window0_q, window1_q} <= 0;
          {index_q, step_q, codes_q, bus_error_q, bad_header_q} <= 0;
          left_q  <= subsets_q;
          size_q  <= m;
          state_q <= !legal ? Done : raw ? Body : Header;
        end
        Header: begin
          taken0_q <= taken + {28'd0, need};
          size_q   <= size;
          codes_q  <= 0;
          if (size > 8) bad_header_q <= 1;
          state_q <= size == 0 || size > 8 ? Emit : Body;
        end
        Body: begin
          if (raw) begin
            taken0_q <= taken + 8;
            codes_q[8*step_q+:8] <= field[7:0];
          end else begin
            taken1_q <= taken + {28'd0, need};
            codes_q  <= codes_q | spread(field[15:0]) << step_q;
          end
          step_q <= step_q + 1;
          if (step_q + 5'd1 == size_q) state_q <= Emit;
        end
        Emit:
        if (out_ready_i) begin
          step_q  <= 0;
          left_q  <= left_q - 1;
          state_q <= left_q == 1 ? Drain : raw ? Body : Header;
        end
        Drain:   state_q <= Done;
        default: state_q <= Gather;
      endcase
    end
  end
endmodule
