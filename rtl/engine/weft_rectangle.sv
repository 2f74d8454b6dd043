// Steps through the addresses of a rectangle, row by row.
module weft_rectangle #(
  parameter int unsigned CountBits = 16
) (
  input  logic                 clk_i,
  input  logic                 start_i,
  input  logic [31:0]          address_i,      // with start_i
  input  logic [CountBits-1:0] rows_i,         // with start_i
  input  logic [CountBits-1:0] columns_i,      // this and the steps hold until the last element
  input  logic [31:0]          column_step_i,
  input  logic [31:0]          row_step_i,
  input  logic                 step_i,
  output logic [31:0]          address_o,
  output logic [31:0]          next_address_o,
  output logic                 row_end_o,
  output logic                 last_o
);
  logic [31:0] row_address_q;
  logic [CountBits-1:0] rows_left_q, column_q;

  assign row_end_o      = column_q == columns_i;
  assign last_o         = row_end_o && rows_left_q == 1;
  assign next_address_o = row_end_o ? row_address_q + row_step_i : address_o + column_step_i;

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      address_o     <= address_i;
      row_address_q <= address_i;
      rows_left_q   <= rows_i;
      column_q      <= 1;
    end else if (step_i) begin
      address_o <= next_address_o;
      column_q  <= row_end_o ? 1 : column_q + 1'b1;
      if (row_end_o) begin
        row_address_q <= next_address_o;
        rows_left_q   <= rows_left_q - 1'b1;
      end
    end
  end
endmodule
