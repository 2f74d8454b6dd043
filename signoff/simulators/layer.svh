// The part of bench.sv that computes a layer on the accelerator.
logic axi_awready_i = 0, axi_wready_i = 0, axi_bvalid_i = 0;
logic [3:0] axi_bid_i;
logic [1:0] axi_bresp_i;
wire axi_awvalid_o, axi_wvalid_o, axi_wlast_o, axi_bready_o;
wire [3:0] axi_awid_o;
wire [31:0] axi_awaddr_o;
wire [7:0] axi_awlen_o;
wire [2:0] axi_awsize_o;
wire [1:0] axi_awburst_o;
wire [8*BusBytes-1:0] axi_wdata_o;
wire [BusBytes-1:0] axi_wstrb_o;

weft_accelerator
`ifndef NETLIST
  #(.Lanes(Lanes), .BusBytes(BusBytes))
`endif
u_design (
  .apb_psel_i(psel), .apb_penable_i(penable), .apb_pwrite_i(pwrite), .apb_paddr_i(paddr),
  .apb_pwdata_i(pwdata), .apb_prdata_o(prdata), .apb_pready_o(pready), .apb_pslverr_o(pslverr), .*
);

// A write is one word. The memory takes its address and data together, and answers at once.
logic [7:0] written[0:MemoryBytes-1];
logic seen[0:MemoryBytes-1];
int offset;

always @(posedge clk_i) begin
  {axi_awready_i, axi_wready_i} <=
      {2{rst_ni && go[2] && axi_awvalid_o && axi_wvalid_o && !axi_awready_i}};
  axi_bvalid_i <= axi_awready_i;
  {axi_bid_i, axi_bresp_i} <= axi_awready_i ? {axi_awid_o, 2'b00} : `JUNK;
  if (rst_ni) begin
    require(known(^{axi_awvalid_o, axi_wvalid_o}) && axi_bready_o, "x on a handshake");
    require(!axi_awvalid_o ||
            known(^{axi_awid_o, axi_awaddr_o, axi_awlen_o, axi_awsize_o, axi_awburst_o}),
            "x on AW");
    require(!axi_wvalid_o || known(^{axi_wdata_o, axi_wstrb_o, axi_wlast_o}), "x on W");
  end
  for (int i = 0; i < BusBytes; i++) begin
    if (axi_wready_i && axi_wstrb_o[i]) begin
      offset = axi_awaddr_o + i - outputs_at;
      require(offset >= 0 && offset < output_bytes, "a write outside the outputs");
      written[offset] = axi_wdata_o[8*i+:8];
      seen[offset]    = 1;
    end
  end
end

task automatic run_case;
  place("input", input_at, input_bytes, 1);
  place("loads", loads_at, load_words, 4);
  place("commands", commands_at, command_words, 4);
  for (int i = 0; i < output_bytes; i++) seen[i] = 0;
  replay("job");
  do transfer(0, 8'h0c, `JUNK); while (!answer[1]);
  require(irq_o && 32'(answer[7:4]) == status, "a wrong STATUS");
  read_stage("outputs", output_bytes);
  for (int i = 0; i < output_bytes; i++) begin
    require(seen[i] && written[i] == 8'(file[i]), "a wrong or missing output");
  end
  read_counters('h40, 'h50);
endtask
