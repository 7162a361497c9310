name: assemble
description: Install assemble, check every recipe and blueprint, and annotate the pull request
inputs:
  check:
    description: With `false`, assemble is only installed
    default: "true"
  directory:
    description: The project's folder
    default: .
  strict:
    description: With `true`, warnings fail the check too
    default: "false"
  version:
    description: The release to install; by default that of this Action
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/.ci/install"
      env:
        RELEASES: ${{ github.server_url }}/${{ github.action_repository }}/releases/download
        VERSION: ${{ inputs.version }}
    - shell: bash
      if: inputs.check == 'true'
      run: assemble -C "$DIRECTORY" build --check --diff --format github ${STRICT:+--strict}
      env:
        DIRECTORY: ${{ inputs.directory }}
        STRICT: ${{ inputs.strict == 'true' && 'yes' || '' }}
