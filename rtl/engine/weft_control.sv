// The APB registers, the counters, and a job's life: the engine leaves reset to run, returns to it
// when it has finished or at the first fault, and the job is done once the bus is quiet.
module weft_control
  import weft_engine_pkg::*;
#(
  parameter sizes_t Sizes = '0
) (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        psel_i,
  input  logic        penable_i,
  input  logic        pwrite_i,
  input  logic [7:0]  paddr_i,
  input  logic [31:0] pwdata_i,
  output logic [31:0] prdata_o,
  output logic        irq_o,
  output job_t        job_o,
  output logic        run_o,
  input  logic        finished_i,
  input  logic        working_i,
  input  logic [3:0]  fault_i,  // ResultOk if there is none
  input  logic        quiet_i,
  input  logic        read_error_i,
  input  logic        write_error_i,
  input  logic        mac_cycle_i,
  input  logic        weight_beat_i,
  input  logic        read_beat_i,
  input  logic        write_beat_i
);
  localparam int unsigned JobWords = $bits(job_t) / 32;
  // Lists that contradict each other leave every block waiting for another. No good job rests for
  // 2^StuckBits cycles unless it is waiting for the bus.
  localparam int unsigned StuckBits = 12;

  logic [JobWords-1:0][31:0] job_q;
  logic [31:0] cycles_q, mac_cycles_q, weight_beats_q, read_beats_q, write_beats_q;
  logic [StuckBits:0] resting_q;
  logic busy_q;
  logic [3:0] result_q, fault;
  control_t control_q;  // for one cycle after it is written
  logic unused_control;

  assign job_o          = job_q;
  assign unused_control = ^control_q.unused;

  // Reads are looked up in the setup phase, so no access waits.
  always_ff @(posedge clk_i) begin
    control_q <= '0;
    if (psel_i) begin
      automatic logic [5:0] word = 6'((paddr_i - RegisterJob) >> 2);
      if (pwrite_i && penable_i) begin
        if (paddr_i == RegisterControl) control_q <= pwdata_i;
        if (32'(word) < JobWords && !busy_q) job_q[word] <= pwdata_i;
      end
      unique case (paddr_i)
        RegisterId: prdata_o <= AcceleratorId;
        RegisterSizes: prdata_o <= Sizes;
        RegisterStatus: begin
          // A control word counts from the access after its own, a cycle before it takes effect.
          prdata_o <= status_t'{
              busy: busy_q || control_q.start,
              done: irq_o && !control_q.start && !control_q.acknowledge,
              result: result_q,
              default: '0
          };
        end
        RegisterCycles: prdata_o <= cycles_q;
        RegisterMacCycles: prdata_o <= mac_cycles_q;
        RegisterWeightBeats: prdata_o <= weight_beats_q;
        RegisterReadBeats: prdata_o <= read_beats_q;
        RegisterWriteBeats: prdata_o <= write_beats_q;
        default: prdata_o <= 32'(word) < JobWords ? job_q[word] : '0;
      endcase
    end
    if (!rst_ni) begin
      control_q <= '0;
      job_q     <= '0;
    end
  end

  always_comb begin
    if (write_error_i) fault = ResultWriteError;
    else if (!run_o) fault = ResultOk;
    else if (read_error_i) fault = ResultReadError;
    else if (fault_i != ResultOk) fault = fault_i;
    else if (resting_q[StuckBits]) fault = ResultBadCommand;
    else if (control_q.stop) fault = ResultAborted;
    else fault = ResultOk;
  end

  always_ff @(posedge clk_i) begin
    if (control_q.acknowledge) irq_o <= 1'b0;
    if (busy_q) begin
      if (result_q == ResultOk) result_q <= fault;
      if (finished_i || fault != ResultOk) run_o <= 1'b0;
      if (!run_o && quiet_i) begin
        busy_q <= 1'b0;
        irq_o  <= 1'b1;
      end
      resting_q      <= working_i || !quiet_i ? '0 : resting_q + 1'b1;
      cycles_q       <= cycles_q + 1'b1;
      mac_cycles_q   <= mac_cycles_q + 32'(mac_cycle_i);
      weight_beats_q <= weight_beats_q + 32'(weight_beat_i);
      read_beats_q   <= read_beats_q + 32'(read_beat_i);
      write_beats_q  <= write_beats_q + 32'(write_beat_i);
    end
    if (!rst_ni || (control_q.start && !busy_q)) begin
      busy_q         <= rst_ni;
      run_o          <= rst_ni;
      irq_o          <= 1'b0;
      result_q       <= ResultOk;
      resting_q      <= '0;
      cycles_q       <= '0;
      mac_cycles_q   <= '0;
      weight_beats_q <= '0;
      read_beats_q   <= '0;
      write_beats_q  <= '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      RunsOnlyWhenBusy : assert (!run_o || busy_q);
      BusIsQuietWhenIdle : assert (busy_q || quiet_i);
    end
  end
endmodule
