// The SVG's entry point: where script runs, the viewer takes the place of the fixed picture.

const LEAST_VIEWER_HEIGHT = 140; // pixels; embedded any smaller, the fixed picture serves better

function startPicture() {
  const graph = readGraph("graph");
  const shell = new Shell(graph);
  const root = document.documentElement;
  const frame = svg("foreignObject", { width: "100%", height: "100%" }, shell.element);
  root.replaceChildren(...root.querySelectorAll("#viewer-style, :scope > title"), frame);
  root.removeAttribute("viewBox");
  root.setAttribute("style", "width:100%;height:100%;overflow:hidden");
  state.watch(() => shell.update(graph));
}

if (innerHeight >= LEAST_VIEWER_HEIGHT) startPicture();
