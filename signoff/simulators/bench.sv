// Runs test vectors through the fetch unit or, with ACCELERATOR defined, through the accelerator,
// and checks them. It keeps to what Icarus 11 and Verilator 5.006 both accept. Inputs are JUNK
// while they are not valid, and an output that is valid must have no x.
// Run with +vectors=DIR +plan=FILE; cases.py writes the plan. +no_reset shows that x is seen.
`ifndef JUNK
`define JUNK 'x
`endif

module bench #(
  parameter int Lanes      = 8,
  parameter int BusBytes   = 8,
  parameter int SubsetSize = 8,
  parameter int HeaderBits = 3
);
  localparam int Subsets = Lanes / SubsetSize;
  localparam int MemoryBytes = 1 << 15;
  localparam int Patience = 50000;  // cycles for a case
  localparam int Queue = 256;  // open bursts

  // The case in progress, as in its line of the plan.
  logic [8*24-1:0] name;
  int status, image_bytes, memory_bytes, writes, subsets;
  int input_at, input_bytes, loads_at, load_words, commands_at, command_words;
  int outputs_at, output_bytes;
  string vectors;

  task automatic require(input logic condition, input string complaint);
    if (condition !== 1'b1) $fatal(1, "%0s: %s", name, complaint);
  endtask

  // Of a signal's parity. Icarus 11 gets $isunknown wrong on a concatenation.
  function automatic logic known(input logic parity);
    return parity === 1'b0 || parity === 1'b1;
  endfunction

  logic clk_i = 0, rst_ni;
  logic psel = 0, penable = 0, pwrite;
  logic [7:0] paddr;
  logic [31:0] pwdata;
  wire [31:0] prdata;
  wire pready, pslverr, irq_o;

  logic axi_arready_i = 0, axi_rvalid_i = 0, axi_rlast_i;
  logic [3:0] axi_rid_i;
  logic [8*BusBytes-1:0] axi_rdata_i;
  logic [1:0] axi_rresp_i;
  wire axi_arvalid_o, axi_rready_o;
  wire [3:0] axi_arid_o;
  wire [31:0] axi_araddr_o;
  wire [7:0] axi_arlen_o;
  wire [2:0] axi_arsize_o;
  wire [1:0] axi_arburst_o;

  // The same stalls in every simulator: each bit is 0 a quarter of the time.
  logic [31:0] noise = 1;
  wire [3:0] go = noise[31:28] | noise[27:24];
  int cycles = 0, deadline = Patience;

  initial forever #1 clk_i = !clk_i;

  always @(posedge clk_i) begin
    noise  <= noise * 1664525 + 1013904223;
    cycles <= cycles + 1;
    require(cycles < deadline, "the design hangs");
    if (rst_ni) require(known(^{irq_o, axi_arvalid_o, axi_rready_o}), "x on a handshake");
  end

  // The memory answers bursts in order. Past the case's last byte it answers DECERR.
  logic [7:0] memory[0:MemoryBytes-1];
  logic [3:0] burst_id[0:Queue-1];
  int burst_at[0:Queue-1], burst_len[0:Queue-1], asked = 0, answered = 0, beat = 0, at;

  always @(posedge clk_i) begin
    axi_arready_i <= go[0] && asked - answered < Queue - 1;
    if (!axi_rvalid_i || axi_rready_o) begin
      axi_rvalid_i <= 0;
      {axi_rid_i, axi_rresp_i, axi_rlast_i, axi_rdata_i} <= `JUNK;
      if (asked != answered && go[1]) begin
        at = burst_at[answered%Queue] + beat * BusBytes;
        axi_rvalid_i <= 1;
        axi_rid_i    <= burst_id[answered%Queue];
        axi_rresp_i  <= $unsigned(at) < memory_bytes ? 2'b00 : 2'b11;
        axi_rlast_i  <= beat == burst_len[answered%Queue];
        for (int i = 0; i < BusBytes; i++) axi_rdata_i[8*i+:8] <= memory[(at+i)&(MemoryBytes-1)];
        beat = beat == burst_len[answered%Queue] ? 0 : beat + 1;
        if (beat == 0) answered++;
      end
    end
    if (rst_ni && axi_arvalid_o) begin
      require(known(^{axi_arid_o, axi_araddr_o, axi_arlen_o, axi_arsize_o, axi_arburst_o}),
              "x on AR");
      if (axi_arready_i) begin
        burst_id[asked%Queue]  = axi_arid_o;
        burst_at[asked%Queue]  = axi_araddr_o;
        burst_len[asked%Queue] = 32'(axi_arlen_o);
        asked++;
      end
    end
  end

  logic [31:0] file[0:MemoryBytes-1];

  task automatic read_stage(input string stage, input int words);
    $readmemh($sformatf("%s/%0s.%s.hex", vectors, name, stage), file, 0, words - 1);
  endtask

  task automatic place(input string stage, input int address, input int words, input int bytes);
    read_stage(stage, words);
    for (int i = 0; i < words * bytes; i++) memory[address+i] = 8'(file[i/bytes] >> i % bytes * 8);
  endtask

  // The driver works on the falling edge, so that it races with nothing.
  logic [31:0] answer;

  task automatic transfer(input logic write, input logic [7:0] address, input logic [31:0] value);
    {psel, pwrite, paddr, pwdata} = {1'b1, write, address, value};
    @(negedge clk_i) penable = 1;
    require(pready && !pslverr, "an APB transfer is refused, or x");
    require(write || known(^prdata), "x on PRDATA");
    answer = prdata;
    @(negedge clk_i) {psel, penable} = 0;
    {pwrite, paddr, pwdata} = `JUNK;
  endtask

  task automatic replay(input string stage);
    read_stage(stage, 2 * writes);
    for (int i = 0; i < writes; i++) transfer(1, 8'(file[2*i]), file[2*i+1]);
  endtask

  task automatic read_counters(input int first, input int last);
    for (int address = first; address <= last; address += 4) transfer(0, 8'(address), `JUNK);
  endtask

`ifdef ACCELERATOR
  `include "layer.svh"
`else
  `include "stream.svh"
`endif

  string path;
  int plan;

  initial begin
    require($value$plusargs("vectors=%s", vectors) && $value$plusargs("plan=%s", path),
            "expected +vectors=DIR +plan=FILE");
    plan = $fopen(path, "r");
    for (int i = 0; i < MemoryBytes; i++) memory[i] = 8'(i * 157);
    rst_ni = $test$plusargs("no_reset");
    @(posedge clk_i);
    @(negedge clk_i) rst_ni = 1;
    while ($fscanf(plan, "%s %d %d %d %d %d %d %d %d %d %d %d %d %d", name, status, image_bytes,
                   memory_bytes, writes, subsets, input_at, input_bytes, loads_at, load_words,
                   commands_at, command_words, outputs_at, output_bytes) == 14) begin
      require(memory_bytes <= MemoryBytes, "the case does not fit the bench's memory");
      deadline = cycles + Patience;
      place("image", 0, image_bytes, 1);
      run_case();
      $display("passed %0s", name);
    end
    $finish;
  end
endmodule
