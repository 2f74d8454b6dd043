// A Yosys techmap rule. It makes every property an $assert whose name ends in its role, so that one
// AIGER file carries them all. There is one clock, so a property needs no trigger.
module \$check (A, EN, TRG, ARGS);
  parameter FLAVOR = "", PRIORITY = 0, FORMAT = "", ARGS_WIDTH = 0;
  parameter TRG_ENABLE = 0, TRG_WIDTH = 0, TRG_POLARITY = 0;
  input A, EN;
  input [TRG_WIDTH-1:0] TRG;
  input [ARGS_WIDTH-1:0] ARGS;

  if (FLAVOR == "assert") \$assert \_TECHMAP_REPLACE_.assert (.A(A), .EN(EN));
  if (FLAVOR == "assume") \$assert \_TECHMAP_REPLACE_.assume (.A(A), .EN(EN));
  if (FLAVOR == "cover") \$assert \_TECHMAP_REPLACE_.cover (.A(!A), .EN(EN));
endmodule
