# cocotb's usual makefile. `run` calls it.
HERE := $(dir $(abspath $(firstword $(MAKEFILE_LIST))))
SIM := verilator
TOPLEVEL := top
MODULE := fetch_bench
export PYTHONPATH := $(HERE)
VERILOG_SOURCES := $(addprefix $(HERE)../../rtl/,$(shell cat $(HERE)../../rtl/fetch.f)) $(HERE)top.sv
COMPILE_ARGS += --assert
BUILD_ARGS += OPT_FAST=-O0 OPT_GLOBAL=-O0

include $(shell cocotb-config --makefiles)/Makefile.sim
