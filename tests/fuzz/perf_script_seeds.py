from support.text import script_sample

TEXTS = [
    script_sample("main", "f(int)", "[unknown] ([kernel.kallsyms])") * 2,
    script_sample("Lp/A;.f(I)V->Lp/B;.g (/tmp/perf-1.map)", ids="1/2 [003] U", event="cycles:u"),
    "a 1 cycles:\n\t1 f+0x1\n  a.c:3 (inlined)\n\t1 g (/a (deleted))\n  a[1]\n\t2 h (inlined)\n",
    "    a 1  2.000000:    3 cycles:      5572cafc41e8 f+0x28 (/a) insn: 48\n" * 2,
    "a 1 2020-01-01 12:00:00.1 2.000000: PERF_RECORD_LOST lost 3\n ABI:2 AX:0x1\n",
    "a 1\n\t1 f\n\n\t2 g\n\n     5572cafc41e8 f (/a)\n",
]


def write_seeds(folder):
    for number, text in enumerate(TEXTS):
        (folder / str(number)).write_text(text)
