// Decodes the groups and the mask of class-offset: which of a beat's lanes have a code. Beats of
// the other schemes pass through in order, and take nothing.
//
//   beat -take-> [groups] -expand-> [live] -take-> [mask] -expand-> [out]
module weft_presence_decoder
  import weft_pkg::*;
  import weft_fetch_pkg::*;
#(
  parameter  int unsigned Lanes      = 32,
  parameter  int unsigned SubsetSize = 8,
  parameter  int unsigned HeaderBits = 3,
  localparam int unsigned Subsets    = Lanes / SubsetSize,
  localparam int unsigned Groups     = window_bits(GroupChannel, Lanes, 0, 1'b1)
) (
  input  logic                         clk_i,
  input  logic                         rst_ni,

  input  logic                         in_valid_i,
  output logic                         in_ready_o,
  input  beat_t                        in_beat_i,
  input  logic                         mid_group_i,

  output logic                         group_valid_o,
  input  logic                         group_ready_i,
  output logic [$clog2(Groups+1)-1:0]  group_bits_o,
  output logic                         group_last_o,
  input  logic [Groups-1:0]            groups_i,
  input  stream_status_e               group_status_i,

  output logic                         mask_valid_o,
  input  logic                         mask_ready_i,
  output logic [$clog2(Lanes+1)-1:0]   mask_bits_o,
  output logic                         mask_last_o,
  input  logic [Lanes-1:0]             mask_i,
  input  stream_status_e               mask_status_i,

  output logic                         out_valid_o,
  input  logic                         out_ready_i,
  output beat_t                        out_beat_o,
  output logic [Lanes-1:0]             present_o,
  output logic [$clog2(4*Lanes+1)-1:0] header_bits_o,  // of the beat's classes or headers
  output logic [Subsets-1:0][$clog2(4*Lanes+1)-1:0] header_starts_o
);
  // A cell is a run of lanes that lies in one group and one subset.
  localparam int unsigned CellSize = SubsetSize < 8 ? SubsetSize : 8;
  localparam int unsigned Cells = Lanes / CellSize;
  typedef logic [$clog2(Cells+1)-1:0] cell_count_t;
  typedef logic [$clog2(4*Lanes+1)-1:0] header_count_t;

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
        group_bits_o =
            $bits(group_bits_o)'((in_beat_i.subsets * SubsetSize + (4 << g) - 1) / (4 << g));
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
      live_q             <= live;
      mask_bits_o        <= !groups_beat_q.coding.masked ? '0 :
                            $bits(mask_bits_o)'($countones(live) * CellSize);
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

  // Hand them out to the cells.
  function automatic logic [Lanes-1:0] expand(logic [Cells-1:0][CellSize-1:0] mask);
    logic [Cells-1:0][CellSize-1:0] cells;
    cell_count_t passed = '0;
    for (int unsigned c = 0; c < Cells; c++) begin
      // Cell c has at most c before it; saying so keeps its multiplexer small.
      cell_count_t source = passed & cell_count_t'(2 ** $clog2(c + 1) - 1);
      cells[c] = {CellSize{mask_live_q[c]}} & mask[32'(source)%Cells];
      passed += cell_count_t'(mask_live_q[c]);
    end
    return cells;
  endfunction

  always_ff @(posedge clk_i) begin
    if (to_out) begin
      automatic logic [Subsets-1:0][SubsetSize-1:0] present;
      automatic logic [$clog2(Lanes+1)-1:0] count = '0;
      automatic header_count_t class_bits = header_count_t'(mask_beat_q.coding.class_bits);
      if (mask_beat_q.coding.classed) begin
        present = expand(mask_beat_q.coding.masked ? mask_i : '1);
        for (int unsigned s = 0; s < Subsets; s++) begin
          header_starts_o[s] <= header_count_t'(count) * class_bits;
          count += $bits(count)'($countones(present[s]));
        end
        present_o     <= present;
        header_bits_o <= header_count_t'(count) * class_bits;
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
