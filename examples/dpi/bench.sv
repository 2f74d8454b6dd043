// Checks the module `decoder` live against the golden model, with no files: the model encodes
// random deltas, serves as the memory, and judges each beat. +plugin=F.so takes your own format.
module bench;
  import weft_dpi_pkg::*;

  localparam int Streams = 300, Base = 'h1000, MemoryBytes = 'h2000;

  logic clk = 0, rst_n = 0;
  initial forever #1 clk = !clk;

  logic desc_valid = 0, mem_ready = 0, mem_error = 0, out_ready = 0;
  logic desc_ready, mem_valid, out_valid, out_empty, done;
  logic [31:0] desc, mem_addr;
  logic [127:0] out_deltas;
  logic [7:0] mem_data, status;

  decoder u_decoder (
    .clk_i(clk), .rst_ni(rst_n),
    .desc_valid_i(desc_valid), .desc_ready_o(desc_ready), .desc_i(desc),
    .mem_valid_o(mem_valid), .mem_ready_i(mem_ready), .mem_addr_o(mem_addr),
    .mem_data_i(mem_data), .mem_error_i(mem_error),
    .out_valid_o(out_valid), .out_ready_i(out_ready), .out_deltas_o(out_deltas),
    .out_empty_o(out_empty), .done_o(done), .status_o(status)
  );

  // Protocol assertions, attached without touching the design.
  bind decoder weft_handshake_checker #(.Width(129)) u_out_checker (
    .clk_i, .rst_ni, .valid_i(out_valid_o), .ready_i(out_ready_i),
    .data_i({out_empty_o, out_deltas_o})
  );
  bind decoder weft_handshake_checker #(.Width(32)) u_mem_checker (
    .clk_i, .rst_ni, .valid_i(mem_valid_o), .ready_i(mem_ready_i), .data_i(mem_addr_o)
  );

  chandle model;
  string plugin;
  int started = 0, sent = 0, idle_cycles = 0;

  function automatic void must(bit succeeded);
    if (!succeeded) $fatal(1, "%s", weft_message(model));
  endfunction

  function automatic void encode_stream();
    int scheme = plugin != "" ? WeftPlugin : started % 4 == 0 ? WeftRaw : WeftHeaderBody;
    must(weft_add_random_deltas(model, 64'(started), $urandom_range(1, 50), 8));
    must(weft_encode(model, scheme, 8, 3 + started % 2, 1, Base + $urandom_range(0, 'h1800)));
  endfunction

  // The descriptor's last word is a region's length. Every fifth stream has it wrong.
  function automatic int unsigned word(int index);
    bit damaged = started % 5 == 0 && index == weft_descriptor_words(model) - 1;
    return weft_descriptor_word(model, index) + 32'(damaged);
  endfunction

  initial begin
    model = weft_create(0, 0, 0);
    must(weft_set_memory(model, Base, MemoryBytes));
    if ($value$plusargs("plugin=%s", plugin)) must(weft_load_plugin(model, plugin));
  end

  always @(posedge clk) begin
    int data;
    rst_n     <= 1;
    out_ready <= $urandom_range(0, 3) != 0;
    data = weft_read_byte(model, mem_addr);
    {mem_ready, mem_error, mem_data} <= {rst_n && mem_valid && !mem_ready, data < 0, data[7:0]};

    if (rst_n) begin
      if (out_valid && out_ready) begin
        must(weft_check_beat(model, 1024'(out_deltas), 32'(out_empty), 1));
      end
      if (done) must(weft_check_end(model, status));
      idle_cycles = done ? 0 : idle_cycles + 1;
      if (idle_cycles > 100000) $fatal(1, "the decoder hangs");

      if (desc_valid && desc_ready) begin
        must(weft_push_descriptor(model, desc));
        sent++;
        desc       <= word(sent);
        desc_valid <= sent < weft_descriptor_words(model);
      end else if (!desc_valid && weft_pending(model) == 0 && started < Streams) begin
        started++;
        encode_stream();
        sent = 0;
        desc       <= word(0);
        desc_valid <= 1;
      end else if (!desc_valid && weft_pending(model) == 0) begin
        $display("PASSED: %0d streams", Streams);
        $finish;
      end
    end
  end

  final weft_destroy(model);
endmodule
