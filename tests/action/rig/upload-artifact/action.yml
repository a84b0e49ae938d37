name: Stand-in for actions/upload-artifact
description: The inputs and outputs of version 7 that flame-action uses, around the same client.
inputs:
  name: { description: The artifact's name, default: artifact }
  path: { description: A file or a folder, required: true }
  archive: { description: Whether to zip, default: "true" }
  overwrite: { description: Whether to delete an artifact of this name first, default: "false" }
  retention-days: { description: Days until it expires }
outputs:
  artifact-id: { description: The artifact's id }
  artifact-url: { description: The artifact's address }
runs:
  using: node20
  main: bundle.mjs
