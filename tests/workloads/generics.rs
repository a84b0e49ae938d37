//! generics: one call chain through a trait method, an inlined function and a generic over an array.
use std::hint::black_box;

trait Job {
    fn run(&self) -> u64;
}

struct Hasher;

#[inline(never)]
fn digest<T: AsRef<[u8]>>(block: T) -> u64 {
    let mut state = block.as_ref().len() as u64;
    for _ in 0..100_000_000 {
        state = black_box(state.wrapping_mul(6364136223846793005).wrapping_add(1));
    }
    state
}

#[inline(always)]
fn prepare() -> u64 {
    black_box(digest(black_box([0u8; 32])))
}

impl Job for Hasher {
    #[inline(never)]
    fn run(&self) -> u64 {
        prepare()
    }
}

fn main() {
    black_box(Hasher.run());
}
