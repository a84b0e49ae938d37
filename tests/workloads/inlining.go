// inlining: one call chain through a method, two inlined functions and a generic leaf.
package main

type worker struct{ state uint64 }

//go:noinline
func spin[T uint64](state T) T {
	for i := 0; i < 200_000_000; i++ {
		state = state*6364136223846793005 + 1
	}
	return state
}

func inner(state uint64) uint64 { return spin(state) }

func outer(state uint64) uint64 { return inner(state) }

//go:noinline
func (w *worker) run() {
	w.state = outer(w.state)
}

func main() {
	new(worker).run()
}
