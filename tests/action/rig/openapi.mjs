// Answers questions about GitHub's own description of its REST API, one JSON line each:
//   {"blank": "artifact"}   the smallest value that fits the schema of that name
//   {"exchanges": [...]}    what is wrong with these requests and their replies
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import process from "node:process";
import { createInterface } from "node:readline";

import Ajv from "ajv";

const path = createRequire(import.meta.url).resolve("@octokit/openapi/generated/api.github.com.json");
const description = JSON.parse(readFileSync(path, "utf8"));
const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false });
const validators = new Map();

function resolve(node) {
  if (!node?.$ref) return node;
  return node.$ref.split("/").slice(1).reduce((parent, key) => parent[key], description);
}

// Inlining lets Ajv compile one schema without walking the whole description.
function inline(node) {
  if (node === null || typeof node !== "object") return node;
  if (Array.isArray(node)) return node.map(inline);
  const entries = Object.entries(resolve(node)).map(([key, value]) => [key, inline(value)]);
  const schema = Object.fromEntries(entries);
  if (schema.nullable !== true || schema.type) return schema;
  delete schema.nullable;
  return { anyOf: [schema, { type: "null" }] };
}

function blank(reference) {
  const schema = resolve(reference);
  if (schema.nullable) return null;
  if (schema.enum) return schema.enum[0];
  if (schema.type !== "object") return { string: "", array: [], boolean: false }[schema.type] ?? 0;
  const required = schema.required ?? [];
  return Object.fromEntries(required.map((key) => [key, blank(schema.properties[key])]));
}

function* checkBody(what, holder, body) {
  const schema = resolve(holder)?.content?.["application/json"]?.schema;
  if (!schema) return;
  if (!validators.has(schema)) validators.set(schema, ajv.compile(inline(schema)));
  const validate = validators.get(schema);
  if (!validate(body)) yield `${what}: ${ajv.errorsText(validate.errors)}`;
}

function* check({ method, route, query, body, status, reply, injected }) {
  const what = `${method} ${route}`;
  const operation = description.paths[route]?.[method.toLowerCase()];
  if (!operation) return yield `${what} is not in the API`;
  const parameters = (operation.parameters ?? []).map((parameter) => resolve(parameter).name);
  for (const name of Object.keys(query))
    if (!parameters.includes(name)) yield `${what} has no parameter ${name}`;
  yield* checkBody(`${what} request`, operation.requestBody, body);
  // The description leaves out that whatever is gone gives 404.
  if (injected || status === 404) return;
  if (!operation.responses[status]) yield `${what} never answers ${status}`;
  yield* checkBody(`${what} reply`, operation.responses[status], reply);
}

for await (const line of createInterface({ input: process.stdin })) {
  const question = JSON.parse(line);
  const answer = question.blank
    ? blank(description.components.schemas[question.blank])
    : question.exchanges.flatMap((exchange) => [...check(exchange)]);
  process.stdout.write(`${JSON.stringify(answer)}\n`);
}
