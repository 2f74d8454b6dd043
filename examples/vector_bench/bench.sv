// Runs every case of a set of vectors through the module `decoder`, under random stalls, and dumps
// its deltas, empty flags and status for `weft check`, one element to a line.
// Compile with the set's directory on the include path; run with +vectors=DIR +dump=DIR.
module bench;
  `include "weft_set.svh"

  logic clk = 0, rst_n = 0;
  initial forever #1 clk = !clk;

  // The case in progress: its line of cases.txt, and its files.
  logic [8*24-1:0] name;
  logic [31:0] base, bytes, words, scheme, m, subsets, expected_status;
  logic [WEFT_IMAGE_BITS-1:0] image[0:WEFT_IMAGE_WORDS-1];
  logic [31:0] descriptor[0:WEFT_DESCRIPTOR_WORDS-1];
  string vectors, dump;
  int cases, columns, deltas_file, empty_file, status_file;

  logic running = 0;
  logic [31:0] sent = 0, stalls = 0;
  longint cycles_left;

  wire desc_ready, mem_valid, out_valid, out_empty, done;
  wire [31:0] mem_addr;
  wire [127:0] out_deltas;
  wire [7:0] status;
  wire desc_valid = running && sent < words;
  wire mem_ready = stalls[2:0] != 0;
  wire out_ready = stalls[4:3] != 0;

  localparam int WordBytes = WEFT_IMAGE_BITS / 8;
  wire [31:0] offset = mem_addr - base;
  wire [31:0] lane = WEFT_BIG_ENDIAN != 0 ? WordBytes - 1 - offset % WordBytes : offset % WordBytes;
  wire [WEFT_IMAGE_BITS-1:0] word = image[offset/WordBytes];
  wire mem_error = offset >= bytes;

  decoder u_decoder (
    .clk_i       (clk),
    .rst_ni      (rst_n),
    .desc_valid_i(desc_valid),
    .desc_ready_o(desc_ready),
    .desc_i      (descriptor[sent]),
    .mem_valid_o (mem_valid),
    .mem_ready_i (mem_ready),
    .mem_addr_o  (mem_addr),
    .mem_data_i  (mem_error ? 8'h00 : word[8*lane+:8]),
    .mem_error_i (mem_error),
    .out_valid_o (out_valid),
    .out_ready_i (out_ready),
    .out_deltas_o(out_deltas),
    .out_empty_o (out_empty),
    .done_o      (done),
    .status_o    (status)
  );

  function automatic int open_dump(input string stage);
    int file;
    file = $fopen($sformatf("%s/%0s.%s.hex", dump, name, stage), "w");
    if (file == 0) $fatal(1, "cannot write to %s", dump);
    return file;
  endfunction

  task automatic start_case;
    $readmemh($sformatf("%s/%0s.image.hex", vectors, name), image, 0,
              (bytes + WordBytes - 1) / WordBytes - 1);
    $readmemh($sformatf("%s/%0s.descriptor.hex", vectors, name), descriptor, 0, words - 1);
    deltas_file = open_dump("deltas");
    empty_file  = open_dump("empty");
    status_file = open_dump("status");
    cycles_left = 10000 + 64 * (64'(bytes) + (expected_status == 1 ? 0 : 64'(m) * subsets));
  endtask

  task automatic end_case;
    $fclose(deltas_file);
    $fclose(empty_file);
    $fclose(status_file);
  endtask

  // Reset comes only at the start and after a hang, so each case sees what the one before left.
  always @(posedge clk) begin
    stalls <= $urandom;
    rst_n  <= 1;
    if (rst_n && !running) begin
      columns = $fscanf(cases, "%s %h %d %d %d %d %d %d", name, base, bytes, words, scheme, m,
                        subsets, expected_status);
      if (columns != 8) $finish;
      else begin
        start_case();
        sent    <= 0;
        running <= 1;
      end
    end else if (running) begin
      if (desc_valid && desc_ready) sent <= sent + 1;
      if (out_valid && out_ready) begin
        for (int i = 0; i < m; i++) $fdisplay(deltas_file, "%h", out_deltas[8*i+:8]);
        $fdisplay(empty_file, "%h", out_empty);
      end
      cycles_left--;
      if (done === 1) $fdisplay(status_file, "%h", status);
      else if (cycles_left == 0) $display("%0s: the decoder never raised done_o", name);
      if (done === 1 || cycles_left == 0) begin
        end_case();
        running <= 0;
        rst_n   <= done === 1;
      end
    end
  end

  initial begin
    if (!$value$plusargs("vectors=%s", vectors) || !$value$plusargs("dump=%s", dump)) begin
      $fatal(1, "expected +vectors=DIR +dump=DIR");
    end
    if (WEFT_IMAGE_BITS % 8 != 0 || WEFT_DESCRIPTOR_BITS != 32) begin
      $fatal(1, "this bench takes images of whole bytes and descriptors of 32 bits");
    end
    cases = $fopen({vectors, "/cases.txt"}, "r");
    if (cases == 0) $fatal(1, "cannot read %s/cases.txt", vectors);
    if ($test$plusargs("waves")) begin
      $dumpfile({dump, "/waves.vcd"});
      $dumpvars(0, u_decoder);
    end
  end
endmodule
