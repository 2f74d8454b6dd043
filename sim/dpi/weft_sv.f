../../rtl/weft_pkg.sv
../check/weft_handshake_checker.sv
../check/weft_axi_address_checker.sv
../check/weft_axi_read_checker.sv
../check/weft_axi_write_checker.sv
weft_dpi_pkg.sv
