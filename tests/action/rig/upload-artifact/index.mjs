import { readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";

import client, { ArtifactNotFoundError } from "@actions/artifact";
import * as core from "@actions/core";

const name = core.getInput("name");
const path = core.getInput("path", { required: true });
const isFolder = statSync(path).isDirectory();
const files = isFolder ? readdirSync(path).map((file) => join(path, file)) : [path];

if (core.getBooleanInput("overwrite")) {
  await client.deleteArtifact(name).catch((error) => {
    if (!(error instanceof ArtifactNotFoundError)) throw error;
  });
}
const { id } = await client.uploadArtifact(name, files, isFolder ? path : dirname(path), {
  skipArchive: !core.getBooleanInput("archive"),
  retentionDays: Number(core.getInput("retention-days")) || undefined,
});
const { GITHUB_SERVER_URL, GITHUB_REPOSITORY, GITHUB_RUN_ID } = process.env;
core.setOutput("artifact-id", id);
core.setOutput(
  "artifact-url",
  `${GITHUB_SERVER_URL}/${GITHUB_REPOSITORY}/actions/runs/${GITHUB_RUN_ID}/artifacts/${id}`,
);
