// Decodes the groups and the mask of class-offset: which of a beat's lanes have a code. Beats of
// the other schemes pass through in order, and take nothing.
//
//   beat -take-> [groups] -expand-> [live] -take-> [mask] -count-> [out]
module weft_presence_decoder
  import weft_pkg::*;
  import weft_fetch_pkg::*;
#(
  parameter  int unsigned Lanes      = 32,
  parameter  int unsigned SubsetSize = 8,
  parameter  int unsigned HeaderBits = 3,
  localparam int unsigned Subsets    = Lanes / SubsetSize,
  localparam int unsigned Groups     = window_bits(GroupChannel, Lanes, 0, 1'b1),
  // A cell is a run of lanes that lies in one group and one subset.
  localparam int unsigned CellSize   = SubsetSize < 8 ? SubsetSize : 8,
  localparam int unsigned Cells      = Lanes / CellSize,
  localparam type group_count_t      = logic [$clog2(Groups+1)-1:0],
  localparam type mask_count_t       = logic [$clog2(Lanes+1)-1:0],
  localparam type header_count_t     = logic [$clog2(4*Lanes+1)-1:0]
) (
  input  logic                        clk_i,
  input  logic                        rst_ni,

  input  logic                        in_valid_i,
  output logic                        in_ready_o,
  input  beat_t                       in_beat_i,
  input  logic                        mid_group_i,

  output logic                        group_valid_o,
  input  logic                        group_ready_i,
  output group_count_t                group_bits_o,
  output logic                        group_last_o,
  input  logic [Groups-1:0]           groups_i,
  input  stream_status_e              group_status_i,

  output logic                        mask_valid_o,
  input  logic                        mask_ready_i,
  output mask_count_t                 mask_bits_o,
  output mask_count_t [Cells-1:0]     mask_starts_o,
  output logic                        mask_last_o,
  input  logic [Lanes-1:0]            mask_i,  // a part for each cell
  input  stream_status_e              mask_status_i,

  output logic                        out_valid_o,
  input  logic                        out_ready_i,
  output beat_t                       out_beat_o,
  output logic [Lanes-1:0]            present_o,
  output header_count_t               header_bits_o,   // of the beat's classes or headers
  output header_count_t [Subsets-1:0] header_starts_o
);
  // Each stage moves on when the next is empty or moves on too.
  logic groups_valid_q, live_valid_q, mask_valid_q, to_live, to_mask, to_out;
  assign to_out        = mask_valid_q && (!out_valid_o || out_ready_i);
  assign mask_valid_o  = live_valid_q && (!mask_valid_q || to_out);
  assign to_mask       = mask_valid_o && mask_ready_i;
  assign to_live       = groups_valid_q && (!live_valid_q || to_mask);
  assign group_valid_o = in_valid_i && (!groups_valid_q || to_live);
  assign in_ready_o    = group_valid_o && group_ready_i;

  always_ff @(posedge clk_i) begin
    groups_valid_q <= rst_ni && (in_ready_o || (groups_valid_q && !to_live));
    live_valid_q   <= rst_ni && (to_live || (live_valid_q && !to_mask));
    mask_valid_q   <= rst_ni && (to_mask || (mask_valid_q && !to_out));
    out_valid_o    <= rst_ni && (to_out || (out_valid_o && !out_ready_i));
  end

  // Take a bit for each group that starts in the beat.
  always_comb begin
    group_bits_o = '0;
    for (int unsigned g = 1; g <= 3; g++) begin
      if (in_beat_i.coding.groups == 2'(g) && !mid_group_i) begin
        group_bits_o = group_count_t'((in_beat_i.subsets * SubsetSize + (4 << g) - 1) / (4 << g));
      end
    end
  end
  assign group_last_o = in_beat_i.last;

  beat_t groups_beat_q;
  logic mid_group_q;
  always_ff @(posedge clk_i) begin
    if (in_ready_o) begin
      groups_beat_q <= in_beat_i;
      mid_group_q   <= mid_group_i;
    end
  end

  // Give each cell its group's bit.
  beat_t live_beat_q;
  logic [Cells-1:0] live_q;
  always_ff @(posedge clk_i) begin
    if (to_live) begin
      automatic logic [Cells-1:0] live = {Cells{groups_beat_q.coding.classed}};
      for (int unsigned g = 1; g <= 3; g++) begin
        if (groups_beat_q.coding.groups == 2'(g)) begin
          for (int unsigned c = 0; c < Cells; c++) begin
            live[c] = mid_group_q ? live_q[0] : groups_i[c*CellSize/(4<<g)];
          end
        end
      end
      live &= ~({Cells{1'b1}} << groups_beat_q.subsets * (SubsetSize / CellSize));
      mask_bits_o <= '0;
      if (groups_beat_q.coding.masked) begin
        mask_bits_o <= mask_count_t'($countones(live) * CellSize);
        for (int unsigned c = 0; c < Cells; c++) begin
          mask_starts_o[c] <= mask_count_t'($countones(live & ~({Cells{1'b1}} << c)) * CellSize);
        end
      end
      live_q             <= live;
      live_beat_q        <= groups_beat_q;
      live_beat_q.status <= worse(groups_beat_q.status, group_status_i);
    end
  end

  // Take the live cells' mask bits.
  assign mask_last_o = live_beat_q.last;

  beat_t mask_beat_q;
  logic [Cells-1:0] mask_live_q;
  always_ff @(posedge clk_i) begin
    if (to_mask) begin
      mask_beat_q <= live_beat_q;
      mask_live_q <= live_q;
    end
  end

  // Find the lanes that have a code, and where each subset's classes start.
  always_ff @(posedge clk_i) begin
    if (to_out) begin
      if (mask_beat_q.coding.classed) begin
        automatic logic [Lanes-1:0] present = mask_beat_q.coding.masked ? mask_i : '1;
        automatic header_count_t ends[Subsets];
        for (int unsigned c = 0; c < Cells; c++) begin
          present[c*CellSize+:CellSize] &= {CellSize{mask_live_q[c]}};
        end
        for (int unsigned s = 0; s < Subsets; s++) begin
          automatic logic [4:0] count = 5'($countones(present[s*SubsetSize+:SubsetSize]));
          ends[s] = header_count_t'(count * mask_beat_q.coding.class_bits);
        end
        for (int unsigned span = 1; span < Subsets; span *= 2) begin
          for (int unsigned s = 0; s < Subsets; s++) begin
            if (s / span % 2 == 1) ends[s] += ends[s/span*span-1];
          end
        end
        header_starts_o[0] <= '0;
        for (int unsigned s = 1; s < Subsets; s++) header_starts_o[s] <= ends[s-1];
        header_bits_o <= ends[Subsets-1];
        present_o     <= present;
      end else begin  // the parts of the window follow each other
        for (int unsigned s = 0; s < Subsets; s++) begin
          header_starts_o[s] <= header_count_t'(4 * SubsetSize * s);
        end
        header_bits_o <=
            mask_beat_q.coding.raw ? '0 : header_count_t'(mask_beat_q.subsets * HeaderBits);
      end
      out_beat_o        <= mask_beat_q;
      out_beat_o.status <= worse(mask_beat_q.status, mask_status_i);
    end
  end
endmodule
