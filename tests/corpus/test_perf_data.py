"""Public perf.data files give the counts and periods that perf reads from them."""
