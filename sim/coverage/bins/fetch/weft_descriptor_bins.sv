// Bins for the descriptors that the fetch core starts: options, lengths and reasons to refuse.
module weft_descriptor_bins
  import weft_pkg::*;
#(
  parameter int unsigned Subsets    = 4,
  parameter int unsigned SubsetSize = 8,
  parameter int unsigned HeaderBits = 3
) (
  input logic clk_i, rst_ni, accept, start,
  input descriptor_t desc_i,
  input weft_fetch_pkg::job_t new_job
);
  descriptor_t desc_q;
  format_t format;
  logic [3:0] last_scheme_q;
  logic good, refused, known;
  assign format = desc_q.format;
  assign good = rst_ni && start && new_job.verdict == StreamOk;
  assign refused = rst_ni && start && new_job.verdict == StreamBadDescriptor;
  // Word 0 is of this version and subset size, so that a later field must be the reason.
  assign known = format.version == StreamVersion && format.subset_log2 == 4'($clog2(SubsetSize));

  always_ff @(posedge clk_i) begin
    if (accept) desc_q <= desc_i;
    if (good) last_scheme_q <= format.scheme;
    if (!rst_ni) last_scheme_q <= '1;
    if (refused) begin
      RefusedVersion : cover (format.version != StreamVersion);
      RefusedSubsetSize : cover (format.version == StreamVersion && !known);
    end
    if (refused && known) begin
      RefusedScheme : cover (format.scheme > SchemeClassOffset);
      RefusedNoSubsets : cover (desc_q.subsets == 0);
      RefusedTooManySubsets : cover (desc_q.subsets >= 2 ** 29 / SubsetSize);
      RefusedTooManyWords :
      cover (2 + 32'(format.parameter_count) + 2 * format.region_count > DescriptorWords);
      if (format.scheme == SchemeRaw) begin
        RefusedRawOptions : cover (format.options != 0);
        RefusedRawRegions : cover (format.region_count != 1);
        RefusedRawParameters : cover (format.parameter_count != 0);
        RefusedRawFirstBit : cover (desc_q.words[1][31:29] != 0);
        RefusedPastMemory :
        cover (33'(desc_q.words[0]) + 33'(desc_q.words[1][28:0]) > 33'h1_0000_0000);
      end
      if (format.scheme == SchemeHeaderBody) begin
        RefusedHeaderBits : cover (format.options[3:0] != 4'(HeaderBits));
        RefusedOmittedSize : cover (!(format.options[7:4] inside {[1 : 7]}));
        RefusedBodyFirstBit : cover (desc_q.words[3][31:29] != 0);
      end
      if (format.scheme == SchemeClassOffset) begin
        RefusedClassBits : cover (format.options[3:0] > 4);
        RefusedGroupSize : cover (!(format.options[7:4] inside {0, [3 : 5]}));
        RefusedReservedOption : cover (format.options[11:9] != 0);
        RefusedTableEntry :
        cover (format.options[3:0] == 1 && (desc_q.words[0][11] || desc_q.words[0][23]));
        RefusedStreamOfNoBits : cover (format.options == 0 && desc_q.words[0][10:8] == 0);
      end
    end
  end

  for (genvar scheme = 0; scheme < 3; scheme++) begin : g_scheme
    always_ff @(posedge clk_i) begin
      if (good && format.scheme == scheme) begin
        LengthOneSubset : cover (desc_q.subsets == 1);
        LengthOneBeat : cover (desc_q.subsets == Subsets);
        LengthOneBeatAndOneSubset : cover (desc_q.subsets == Subsets + 1);
        LengthOver4096Weights : cover (desc_q.subsets * SubsetSize > 4096);
      end
      RefusedShortRegion :
      cover (rst_ni && start && format.scheme == scheme && new_job.verdict == StreamTruncated);
    end
    for (genvar last = 0; last < 3; last++) begin : g_after
      always_ff @(posedge clk_i) begin
        SchemeAfterScheme : cover (good && format.scheme == scheme && last_scheme_q == last);
      end
    end
  end

  for (genvar bits = 0; bits <= 4; bits++) begin : g_class_bits
    for (genvar groups = 0; groups < 4; groups++) begin : g_groups
      always_ff @(posedge clk_i) begin
        if (good && new_job.coding.classed && new_job.coding.class_bits == bits &&
            new_job.coding.groups == groups) begin
          OptionsWithMask : cover (new_job.coding.masked);
          OptionsWithoutMask : cover (!new_job.coding.masked);
        end
      end
    end
  end
endmodule

bind weft_fetch_core weft_descriptor_bins #(
  .Subsets(Subsets), .SubsetSize(SubsetSize), .HeaderBits(HeaderBits)
) u_bins (.*);
