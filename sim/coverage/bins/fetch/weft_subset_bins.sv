// Bins for the subsets that are decoded: scheme x kind x width. The deltas of a stream that fails
// are not checked, so a subset counts only once its stream has ended well.
module weft_subset_bins
  import weft_pkg::*;
  import weft_fetch_pkg::*;
#(
  parameter int unsigned Subsets    = 4,
  parameter int unsigned SubsetSize = 8
) (
  input logic clk_i, rst_ni, to_out, out_valid_o, out_ready_i, out_last_o,
  input stream_status_e out_status_o,
  input logic [Subsets-1:0][SubsetSize-1:0][7:0] out_data_o,
  input logic [Subsets-1:0] out_keep_o,
  input coding_t coding,
  input logic [Subsets-1:0][SubsetSize-1:0][2:0] bodies_widths_q,
  input logic [Subsets-1:0][SubsetSize-1:0] bodies_present_q,
  input logic [Subsets-1:0][SubsetSize-1:0][3:0] bodies_classes_q
);
  typedef enum logic [1:0] {Empty, Single, Mixed, Dense} kind_e;  // by its deltas that are not 0

  typedef struct packed {
    logic [3:0][8:0]         kind_by_width;  // planes, or the widest offset; 8 if raw
    logic [Subsets-1:0][3:0] kind_by_place;
    logic [15:0]             classes;
    logic [SubsetSize:0]     codes;          // in a subset of class-offset
    logic                    least, most;
  } seen_t;

  // What the beat on the output was made from.
  coding_t coding_q;
  logic [Subsets-1:0][SubsetSize-1:0][2:0] widths_q;
  logic [Subsets-1:0][SubsetSize-1:0] present_q;
  logic [Subsets-1:0][SubsetSize-1:0][3:0] classes_q;
  always_ff @(posedge clk_i) begin
    if (to_out) begin
      coding_q  <= coding;
      widths_q  <= bodies_widths_q;
      present_q <= bodies_present_q;
      classes_q <= bodies_classes_q;
    end
  end

  // In the cycle after a stream's last beat, these describe all of it.
  seen_t seen_q;
  logic ended_q, good_q;
  logic [1:0] scheme_q;
  logic [2:0] omitted_q;
  logic [Subsets-1:0] keep_q;

  always_ff @(posedge clk_i) begin
    automatic logic taken = rst_ni && out_valid_o && out_ready_i;
    automatic seen_t seen = ended_q || !rst_ni ? '0 : seen_q;
    for (int s = 0; taken && s < Subsets && out_keep_o[s]; s++) begin
      automatic int count = 0;
      automatic logic [3:0] width = coding_q.classed ? '0 : classes_q[s][0];
      automatic kind_e kind;
      for (int i = 0; i < SubsetSize; i++) begin
        count += int'(out_data_o[s][i] != 0);
        seen.least |= out_data_o[s][i] == 8'h80;
        seen.most |= out_data_o[s][i] == 8'h7f;
        if (coding_q.classed && present_q[s][i]) begin
          seen.classes[classes_q[s][i]] = 1'b1;
          if (4'(widths_q[s][i]) > width) width = 4'(widths_q[s][i]);
        end
      end
      kind = count == 0 ? Empty : count == 1 ? Single : count < SubsetSize ? Mixed : Dense;
      seen.kind_by_width[kind][width] = 1'b1;
      seen.kind_by_place[s][kind] = 1'b1;
      seen.codes[$countones(present_q[s])] = 1'b1;
    end
    seen_q    <= seen;
    ended_q   <= taken && out_last_o;
    good_q    <= taken && out_last_o && out_status_o == StreamOk;
    scheme_q  <= 2'(coding_q.raw ? SchemeRaw :
                    coding_q.classed ? SchemeClassOffset : SchemeHeaderBody);
    omitted_q <= coding_q.omitted;
    keep_q    <= out_keep_o;
  end

  logic [2:0] good;  // by scheme
  assign good = 3'(good_q) << scheme_q;

  for (genvar scheme = 0; scheme < 3; scheme++) begin : g_scheme
    always_ff @(posedge clk_i) begin
      DeltaLeast : cover (good[scheme] && seen_q.least);
      DeltaMost : cover (good[scheme] && seen_q.most);
    end
    for (genvar place = 0; place < Subsets; place++) begin : g_place
      always_ff @(posedge clk_i) begin
        if (good[scheme]) begin
          PlaceEmpty : cover (seen_q.kind_by_place[place][Empty]);
          PlaceSingle : cover (seen_q.kind_by_place[place][Single]);
          PlaceMixed : cover (seen_q.kind_by_place[place][Mixed]);
          PlaceDense : cover (seen_q.kind_by_place[place][Dense]);
          PlaceEndsStream : cover (keep_q >> place == 1);
        end
      end
    end
  end

  for (genvar kind = 0; kind < 4; kind++) begin : g_kind
    // A subset without planes is empty.
    for (genvar planes = kind == 0 ? 0 : 1; planes <= 8; planes++) begin : g_planes
      always_ff @(posedge clk_i) begin
        BodyKindByPlanes : cover (good[2'(SchemeHeaderBody)] && seen_q.kind_by_width[kind][planes]);
      end
    end
    for (genvar width = 0; width < 8; width++) begin : g_width
      always_ff @(posedge clk_i) begin
        ClassKindByWidth : cover (good[2'(SchemeClassOffset)] && seen_q.kind_by_width[kind][width]);
      end
    end
  end

  for (genvar planes = 0; planes <= 8; planes++) begin : g_planes
    logic seen;
    assign seen = (seen_q.kind_by_width & {4{9'd1 << planes}}) != '0;
    for (genvar omitted = 1; omitted < 8; omitted++) begin : g_omitted
      if (omitted != planes) begin : g_legal
        always_ff @(posedge clk_i) begin
          BodyPlanesByOmitted : cover (good[2'(SchemeHeaderBody)] && seen && omitted_q == omitted);
        end
      end
    end
  end

  for (genvar index = 0; index < 16; index++) begin : g_class
    always_ff @(posedge clk_i) begin
      ClassUsed : cover (good[2'(SchemeClassOffset)] && seen_q.classes[index]);
    end
  end
  for (genvar codes = 0; codes <= SubsetSize; codes++) begin : g_codes
    always_ff @(posedge clk_i) begin
      ClassCodes : cover (good[2'(SchemeClassOffset)] && seen_q.codes[codes]);
    end
  end
endmodule

bind weft_beat_decoder weft_subset_bins #(.Subsets(Subsets), .SubsetSize(SubsetSize)) u_bins (
  .coding(bodies_beat_q.coding),
  .*
);
