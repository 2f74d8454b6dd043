// The part of bench.sv that decodes a stream on the fetch unit.
logic axis_tready_i = 0;
wire axis_tvalid_o, axis_tlast_o;
wire [8*Lanes-1:0] axis_tdata_o;
wire [Subsets-1:0] axis_keep_o, axis_empty_o;
wire [2:0] axis_status_o;

weft_fetch
`ifndef NETLIST
  #(.Lanes(Lanes), .BusBytes(BusBytes), .SubsetSize(SubsetSize), .HeaderBits(HeaderBits))
`endif
u_design (
  .psel_i(psel), .penable_i(penable), .pwrite_i(pwrite), .paddr_i(paddr), .pwdata_i(pwdata),
  .prdata_o(prdata), .pready_o(pready), .pslverr_o(pslverr), .*
);

logic [7:0] deltas[0:MemoryBytes-1];
logic empty[0:MemoryBytes-1];
int delivered, endings;

always @(posedge clk_i) begin
  axis_tready_i <= go[2];
  if (rst_ni) require(known(^axis_tvalid_o), "x on TVALID");
  if (rst_ni && axis_tvalid_o) begin
    require(known(^{axis_tlast_o, axis_keep_o, axis_status_o}), "x beside the deltas");
    require(known(^{axis_tdata_o, axis_empty_o}), "x in the deltas");
    if (axis_tready_i) begin
      for (int s = 0; s < Subsets; s++) begin
        if (status == 0 && axis_keep_o[s]) begin
          require(axis_empty_o[s] == empty[delivered], "a wrong empty flag");
          for (int i = 0; i < SubsetSize; i++) begin
            require(axis_tdata_o[8*(s*SubsetSize+i)+:8] == deltas[delivered*SubsetSize+i],
                    "a wrong delta");
          end
          delivered++;
        end
      end
      if (axis_tlast_o) begin
        require(32'(axis_status_o) == status, "a wrong status on the last beat");
        endings++;
      end
    end
  end
end

task automatic run_case;
  if (status == 0) begin
    read_stage("deltas", subsets * SubsetSize);
    for (int i = 0; i < subsets * SubsetSize; i++) deltas[i] = 8'(file[i]);
    read_stage("empty", subsets);
    for (int i = 0; i < subsets; i++) empty[i] = file[i][0];
  end
  delivered = 0;
  endings   = 0;
  replay("registers");
  do transfer(0, 8'h10, `JUNK); while (!answer[31]);
  require(32'(answer[2:0]) == status, "a wrong STATUS");
  require(endings == 1 && delivered == subsets, "too few or too many beats");
  read_counters('h14, 'h20);
endtask
