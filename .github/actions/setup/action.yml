name: Set up planwalk
description: Downloads a release of planwalk, verifies its checksum and puts it on PATH.

inputs:
  version:
    description: The release, such as 0.1.0. By default, the version of this action.
    required: false
  link-as:
    description: "`terraform` or `tofu`, to make planwalk answer to that name too."
    required: false
  sha256:
    description: The archive's checksum. By default, the one that was published beside it.
    required: false
  releases-url:
    description: The address that has a folder for each tag. By default, this action's releases.
    required: false

runs:
  using: composite
  steps:
    # The shell is in a file of its own, where shellcheck and the tests reach it.
    - run: '"$GITHUB_ACTION_PATH/install"'
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
        LINK_AS: ${{ inputs.link-as }}
        SHA256: ${{ inputs.sha256 }}
        RELEASES_URL: ${{ inputs.releases-url }}
        # An action that is used from its own repository is given no repository's name.
        REPOSITORY: ${{ github.action_repository || github.repository }}
