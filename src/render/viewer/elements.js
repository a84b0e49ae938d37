// Building elements, in a way that works in an SVG document as in an HTML one.
"use strict";

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 */
function withAttributes(element, attributes) {
  for (const name in attributes) element.setAttribute(name, String(attributes[name]));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function html(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
  element.append(...children);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (withAttributes(element, attributes));
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.append(...children);
  return withAttributes(element, attributes);
}

/**
 * @param {string} text
 * @param {string} explanation
 * @param {() => void} action
 */
function button(text, explanation, action) {
  const element = html("button", { type: "button", title: explanation }, text);
  element.addEventListener("click", (event) => {
    action();
    // After a click with the mouse, Enter should still go to the graph.
    if (event.detail) element.blur();
  });
  return element;
}

/** @param {number} colour 0xrrggbb */
function rgb(colour) {
  return `rgb(${colour >> 16},${(colour >> 8) & 0xff},${colour & 0xff})`;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
  return Math.max(least, Math.min(value, most));
}
