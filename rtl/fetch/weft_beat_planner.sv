// Cuts each job into beats of Lanes positions. A refused job gives one beat with no subsets.
module weft_beat_planner
  import weft_pkg::*;
  import weft_fetch_pkg::*;
#(
  parameter int unsigned Lanes      = 32,
  parameter int unsigned SubsetSize = 8
) (
  input  logic  clk_i,
  input  logic  rst_ni,
  input  logic  job_valid_i,
  output logic  job_ready_o,
  input  job_t  job_i,
  output logic  beat_valid_o,
  input  logic  beat_ready_i,
  output beat_t beat_o,
  output logic  mid_group_o   // the beat starts inside a class-offset group
);
  localparam int unsigned Subsets = Lanes / SubsetSize;
  localparam int unsigned BeatBits = SubsetCountBits - $clog2(Subsets);

  logic [BeatBits-1:0] beat_q;
  logic refused, last, advance;
  assign refused     = job_i.verdict != StreamOk;
  assign last        = refused || beat_q == BeatBits'(32'(job_i.last_subset) / Subsets);
  assign advance     = job_valid_i && (!beat_valid_o || beat_ready_i);
  assign job_ready_o = advance && last;

  always_ff @(posedge clk_i) begin
    if (advance) begin
      automatic logic [5:0] subsets = 6'(last ? 32'(job_i.last_subset) % Subsets + 1 : Subsets);
      beat_o      <= '{job_i.coding, refused ? '0 : subsets, last, job_i.verdict};
      mid_group_o <= (5'(beat_q * Lanes) & 5'((4 << job_i.coding.groups) - 1)) != '0;
      beat_q      <= last ? '0 : beat_q + 1'b1;
    end
    beat_valid_o <= advance || (beat_valid_o && !beat_ready_i);
    if (!rst_ni) begin
      beat_q       <= '0;
      beat_valid_o <= 1'b0;
    end
  end
endmodule
