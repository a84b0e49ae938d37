"""What it costs to tell apart the functions of a stripped program."""

from measuring import COMPILE, ROUNDS, facts, report, run, spread, with_flame
from support.flame import BUILD, collapse

FREQUENCY = 10000


def stripped():
    """Finding where cc1plus's unnamed functions start, by a profile of flame naming them."""
    run(with_flame(COMPILE, "--no-dump-symbols", "-o", "compiler.flame"))
    # The static binary has no symbols of its own.
    naming = [BUILD / "flame", "convert", "compiler.flame", "-o", "named.flame"]
    times = []
    for _ in range(ROUNDS):
        run(with_flame(naming, "--frequency", str(FREQUENCY), "-o", "naming.flame"))
        samples = collapse("naming.flame").through("symbolizer_function_start").total
        times.append(1000 * samples / FREQUENCY)
    seconds = facts("compiler.flame")["command_cpu_seconds"]
    report(f"CPU time, for {seconds:.1f} s of g++", spread(times, " ms", 1))
