# Plans each pull request, and keeps one comment on it up to date.
name: Plan

on: pull_request

permissions:
  contents: read
  pull-requests: write

# A later push ends the earlier plan, which could otherwise post last.
concurrency:
  group: plan-infrastructure-${{ github.event.number }}
  cancel-in-progress: true

env:
  DIRECTORY: infrastructure

jobs:
  plan:
    # A plan runs the pull request's code, so a fork must never get credentials.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: OWNER/planwalk/.github/actions/setup@v0.1.0
      # Sign in to your cloud here, with a role that can only read.
      - run: planwalk -chdir="$DIRECTORY" init -input=false -lockfile=readonly
      # This runs after a failed init too, so that the comment does not keep an older plan.
      # It takes no lock, so it holds up no apply, and leaves no lock when it is cancelled.
      - if: ${{ !cancelled() }}
        run: planwalk -chdir="$DIRECTORY" plan -input=false -lock=false -markdown="$RUNNER_TEMP/plan.md"
      - if: ${{ !cancelled() }}
        run: ci/github-comment "$RUNNER_TEMP/plan.md"
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
