// Starting a browser takes longer than most of these files, so they share one.
import "./svg.test.mjs";
import "./page.test.mjs";
import "./figures.test.mjs";
import "./phone.test.mjs";
