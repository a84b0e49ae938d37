"""For each machine: a row with expressions or with offsets, a stack, and a small function."""

X86_64_CODE = "55 4889e5 4883ec20 7405 e8f1ffffff c5f877 c9 c3"
AARCH64_CODE = "fd7bbfa9 fd030091 400000b4 fdffff97 fd7bc1a8 c0035fd6"


def write_seeds(folder):
    machines = [(1, 7, 6, 16, X86_64_CODE), (0, 31, 29, 30, AARCH64_CODE)]
    for machine, sp, fp, return_address, code in machines:
        offsets = [0, sp, 16, return_address, 1, fp, 2]
        # CFA = sp + 16, the return address is at CFA - 8, the frame pointer is twice the CFA.
        expressions = [0b111001, 2, 0x70 + sp, 16, return_address, 2, 0x38, 0x1C]
        expressions += [fp, 2, 0x12, 0x22]
        for name, row in [("offsets", offsets), ("expressions", expressions)]:
            words = bytes(range(40, 40 + 31 + 64))
            seed = bytes([machine, *row]) + words + bytes.fromhex(code)
            (folder / f"{name}-{machine}").write_bytes(seed)
