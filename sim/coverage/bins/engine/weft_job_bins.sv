// Bins for a job's life: its registers, each result, and faults and resets in each phase.
module weft_job_bins
  import weft_pkg::*;
  import weft_engine_pkg::*;
(
  input logic clk_i, rst_ni, irq_o, run, quiet, busy,
  input logic apb_psel_i, apb_penable_i, apb_pwrite_i,
  input logic [7:0] apb_paddr_i,
  input logic [3:0] result, new_fault,
  input logic [2:0] phases,  // writing results, multiplying, loading activations
  input logic [2:0] bad_commands
);
  logic busy_q, ends, access;
  logic [3:0] last_result_q;
  assign ends   = rst_ni && busy_q && !busy;
  assign access = rst_ni && apb_psel_i && apb_penable_i;

  always_ff @(posedge clk_i) begin
    busy_q <= rst_ni && busy;
    if (ends) last_result_q <= result;
    if (!rst_ni) begin
      last_result_q <= ResultOk;
      ResetBetweenPhases : cover (run && phases == '0);
      ResetWhileBusDrains : cover (busy && !run && !quiet);
      ResetWithInterrupt : cover (irq_o);
    end else if (run && new_fault == ResultBadCommand) begin
      BadLoad : cover (bad_commands[0]);
      BadRecord : cover (bad_commands[1]);
      BadShortStream : cover (bad_commands[2]);
      BadListsThatWait : cover (bad_commands == '0);
    end
    FaultAfterLastWrite : cover (rst_ni && busy && !run && result == ResultOk && new_fault != 0);
    if (access) begin
      RegisterJobReadBack : cover (!apb_pwrite_i && apb_paddr_i == RegisterJob);
      RegisterJobWrittenWhileBusy : cover (apb_pwrite_i && apb_paddr_i == RegisterJob && busy);
      RegisterStatusWhileBusy : cover (!apb_pwrite_i && apb_paddr_i == RegisterStatus && busy);
      RegisterUnmapped : cover (apb_paddr_i > RegisterWriteBeats);
    end
  end

  // Headers of 3 bits are never illegal, and the bus port's results start at 8.
  for (genvar code = 0; code <= ResultAborted; code++) begin : g_result
    if (!(code inside {3, 6, 7})) begin : g_possible
      always_ff @(posedge clk_i) begin
        ResultReported : cover (ends && result == code);
        ResultThenGoodJob : cover (ends && result == ResultOk && last_result_q == code);
      end
    end
  end

  for (genvar phase = 0; phase < 3; phase++) begin : g_phase
    always_ff @(posedge clk_i) begin
      if (run && phases[phase]) begin
        ResetInPhase : cover (!rst_ni);
        FaultStopInPhase : cover (rst_ni && new_fault == ResultAborted);
        FaultReadInPhase : cover (rst_ni && new_fault == ResultReadError);
        FaultWriteInPhase : cover (rst_ni && new_fault == ResultWriteError);
        FaultStreamInPhase : cover (rst_ni && new_fault inside {[1 : 5]});
      end
    end
  end
endmodule

bind weft_accelerator weft_job_bins u_bins (
  .busy        (u_control.busy_q),
  .result      (u_control.result_q),
  .new_fault   (u_control.fault),
  .phases      ({!u_engine.idle[4], mac_cycle, u_engine.u_loader.active_q}),
  .bad_commands(u_engine.bad_command),
  .*
);
