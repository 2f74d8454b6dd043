"""The proofs: what each is run on, what it cuts away, and the faults that it must find."""

from dataclasses import dataclass, field

from signoff import step

Parameters = dict[str, str]


@dataclass(frozen=True)
class Edit:
    """Replaces text that occurs once in a module's file."""

    module: str
    old: str
    new: str


@dataclass(frozen=True)
class Fault:
    edit: Edit
    breaks: str  # a pattern for the assertions, one of which must fail on a trace from reset


@dataclass(frozen=True)
class Proof:
    harness: str
    variants: dict[str, Parameters]  # faults go in the first
    cycles: int  # of the traces from reset that reach the covers and show the faults
    faults: list[Fault] = field(repr=False)
    cut: list[str] = field(default_factory=list)  # modules whose outputs become arbitrary
    free: list[str] = field(default_factory=list)  # and patterns for wires that do
    assumed: str = "$^"  # a pattern for assertions that are the rules of the block's inputs
    ignored: str = "$^"  # and for those about what is cut away, neither proved nor assumed
    one_by_one: bool = False  # the solver is quicker with a question for each assertion
    quick: bool = field(default=True, repr=False)  # CI runs the first variant and fault


# weft_ram promises nothing of a word that is read while it is written.
RAM_CONTRACT = Edit(
    "weft_ram",
    "rdata_o <= words[raddr_i]",
    "rdata_o <= write_i != '0 && waddr_i == raddr_i ? 'x : words[raddr_i]",
)

CONFIGURATIONS = step.configurations()


def queues(kind: str, *depths: int) -> dict[str, Parameters]:
    return {f"depth {depth}": {"Kind": f'"{kind}"', "Depth": str(depth)} for depth in depths}


def buffers(*sizes: tuple[int, int]) -> dict[str, Parameters]:
    return {f"{d} words in {s} slots": {"Depth": str(d), "Slots": str(s)} for d, s in sizes}


PROOFS = {
    "fifo": Proof(
        "queue_proof",
        queues("fifo", 2, 4, 8),
        cycles=12,
        faults=[
            Fault(
                Edit("weft_fifo", "if (in_valid_i && in_ready_o) begin", "if (in_valid_i) begin"),
                "LeavesInOrder",
            )
        ],
    ),
    "ram_fifo": Proof(
        "queue_proof",
        queues("ram_fifo", 4, 2, 8, 16, 32, 64, 128),
        cycles=10,
        faults=[
            Fault(
                Edit("weft_ram_fifo", "= level != '0 &&", "= (level != '0 || write) &&"), "InOrder"
            )
        ],
    ),
    "skid_buffer": Proof(
        "queue_proof",
        queues("skid_buffer", 1),
        cycles=8,
        faults=[
            Fault(Edit("weft_skid_buffer", "(in_valid_i && in_ready_o)", "(in_valid_i)"), "InOrder")
        ],
    ),
    "word_buffer": Proof(
        "word_buffer_proof",
        buffers((16, 2), (32, 2), (64, 2), (128, 2), (128, 4)),
        cycles=8,
        assumed="NoUnderflow",
        faults=[Fault(Edit("weft_word_buffer", "wrote_q || pop_i", "write_i || pop_i"), "InOrder")],
    ),
    "descriptor_parser": Proof(
        "descriptor_parser_proof",
        {"every configuration": {}},
        cycles=3,
        faults=[
            Fault(
                Edit("weft_descriptor_parser", "<= 33'h1_0000_0000", "< 33'h1_0000_0000"),
                "RefusesJustTheIllegal",
            )
        ],
    ),
    "lane": Proof(
        "lane_proof",
        {"every configuration": {}},
        cycles=3,
        faults=[
            Fault(Edit("weft_subset_unpacker", "k = level + 2", "k = level + 1"), "DeltaMatches"),
            Fault(Edit("weft_subset_unpacker", "0000_cccc, 14", "0000_cc4c, 14"), "DeltaMatches"),
        ],
    ),
    "bit_reader": Proof(
        "bit_reader_proof",
        CONFIGURATIONS,
        cycles=5,
        free=[f"dut.g_take???.{wire}" for wire in ("valid", "last", "bits", "starts")],
        ignored="u_beats",
        assumed="TakeFitsWindow",
        faults=[
            Fault(Edit("weft_bit_reader", "<= before_last_byte", "< before_last_byte"), "Status"),
            Fault(Edit("weft_bit_reader", "(chunk+1)%Chunks/2", "chunk/2"), "ShowsTheTaken"),
        ],
        quick=False,
    ),
    "decoder": Proof(
        "decoder_proof",
        CONFIGURATIONS,
        cycles=13,
        cut=["weft_bit_reader"],
        ignored="OnlyLastBeatIsRagged|UnkeptSubsetsAreEmpty",
        faults=[
            Fault(
                Edit("weft_presence_decoder", "mid_group_q ? live_q[0]", "mid_group_q ? 1'b1"),
                "TakesItsMask",
            ),
            Fault(
                Edit("weft_beat_decoder", "[2:0] >= headers", "[2:0] > headers"), "TakesItsPayload"
            ),
            Fault(Edit("weft_beat_decoder", "waiting >> 4 * n", "waiting >> 4 * Half"), "LanesGet"),
        ],
        quick=False,
    ),
    "fetch_regions": Proof(
        "fetch_regions_proof",
        CONFIGURATIONS,
        cycles=8,
        cut=["weft_decoder", "weft_ram"],
        assumed="NoUnderflow",
        ignored="TablesAreInTime|QuietWhenIdle|ReadDataIsOurs",
        one_by_one=True,
        faults=[
            Fault(
                Edit("weft_region_channel", "32'(region_i.bytes) - 1)", "32'(region_i.bytes))"),
                "StaysInItsRegion",
            ),
            Fault(Edit("weft_fetch_core", "if (ar_free) begin", "begin"), "u_ar.*UntilReady"),
        ],
        quick=False,
    ),
    "fetch_axi": Proof(
        "fetch_axi_proof",
        CONFIGURATIONS,
        cycles=5,
        cut=["weft_ram"],
        free=["dut.u_core.ar_valid_o", "dut.u_core.ar_o", "dut.u_core.out_*_o"],
        ignored=r"dut\.u_core\.",
        faults=[
            Fault(Edit("weft_fetch", "(axis_tready_i && deliverable)", "(deliverable)"), "u_stream")
        ],
    ),
    "accelerator_axi": Proof(
        "accelerator_axi_proof",
        CONFIGURATIONS,
        cycles=14,
        cut=[
            *("weft_fetch_core", "weft_ram", "weft_ram_fifo", "weft_activation_buffer"),
            *("weft_dispatcher", "weft_weight_unit", "weft_sequencer", "weft_mac_array"),
            *("weft_drain", "weft_requantiser"),
        ],
        ignored=r"dut\.u_engine\.|RoomWasReserved|WasRequested|ResponseHasWrite|QuietWhenIdle",
        faults=[
            Fault(Edit("weft_list_reader", "~32'hff", "~32'h3f"), "^u_ar.*BurstWithin4KiB"),
            Fault(
                Edit("weft_load_requester", "32'(last_byte_q)", "32'(20'(last_byte_q + 1)) - 1"),
                "^u_ar.*BurstWithin4KiB",
            ),
            Fault(Edit("weft_accelerator", "awlen_o   = '0", "awlen_o   = 1"), "LastEndsBurst"),
        ],
        quick=False,
    ),
}
