// The SVG's entry point: where script runs, the viewer takes the place of the fixed picture.

const LEAST_VIEWER_HEIGHT = 140; // pixels; embedded any smaller, the fixed picture serves better

async function startPicture() {
  // A frame that starts hidden, or in a process of its own, gets its size later.
  while (innerHeight < LEAST_VIEWER_HEIGHT)
    await new Promise((resolve) => addEventListener("resize", resolve, { once: true }));
  [settings] = readSettings();
  const [stacks, chart] = await Promise.all([unpack("stacks-0"), unpack("chart-0")]);
  const selection = new StackSelection(new Stacks(stacks));
  const graph = chart.length ? readChart(chart) : topDown(selection);
  const shell = new Shell();
  const root = document.documentElement;
  // Without this, a phone lays the picture out for a desktop and shrinks it.
  const viewport = html("meta", {
    name: "viewport",
    content: "width=device-width,initial-scale=1",
  });
  const frame = svg("foreignObject", { width: "100%", height: "100%" }, viewport, shell.element);
  root.replaceChildren(...root.querySelectorAll("#viewer-style, :scope > title"), frame);
  root.removeAttribute("viewBox");
  root.setAttribute("style", "width:100%;height:100%;overflow:hidden");
  state.watch(() => shell.update({ selection, graph }));
}

addEventListener("load", startPicture);
