// nested: all the time is in leaf, under middle, under outer.
function leaf() {
  let state = 1;
  for (let i = 0; i < 3e7; i++) state = (state * 31 + i) | 0;
  return state;
}

function middle() {
  return leaf() + 1;
}

function outer() {
  return middle() + 1;
}

for (let round = 0; round < 4; round++) outer();
