# After a merge: plans again, waits for the reviewers of `production`, and applies that plan.
name: Apply

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

# One run at a time, and never cancelled by a later one. Of those that wait, GitHub keeps the last.
concurrency: apply-infrastructure

env:
  DIRECTORY: infrastructure

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      changes: ${{ steps.plan.outputs.changes }}
    steps:
      - name: Refuse an older commit, which would undo later merges
        run: |
          latest=$(gh api "repos/$GITHUB_REPOSITORY/git/ref/heads/main" --jq .object.sha)
          if [ "$latest" != "$GITHUB_SHA" ]; then
            echo "main is at $latest. Apply that commit's run instead." >&2
            exit 1
          fi
        env:
          GH_TOKEN: ${{ github.token }}
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: OWNER/planwalk/.github/actions/setup@v0.1.0
      # Sign in to your cloud here, with a role that can only read.
      - run: planwalk -chdir="$DIRECTORY" init -input=false -lockfile=readonly
      - id: plan
        run: |
          status=0
          planwalk -chdir="$DIRECTORY" plan -input=false -lock=false -detailed-exitcode \
            -out=tfplan -markdown="$RUNNER_TEMP/plan.md" || status=$?
          cat "$RUNNER_TEMP/plan.md" >>"$GITHUB_STEP_SUMMARY"
          [ "$status" = 2 ] || exit "$status"
          echo changes=true >>"$GITHUB_OUTPUT"
      - if: steps.plan.outputs.changes
        run: ci/seal plan "$DIRECTORY" plan.sealed
        env:
          ARTIFACT_KEY: ${{ secrets.ARTIFACT_KEY }}
      - if: steps.plan.outputs.changes
        uses: actions/upload-artifact@v7
        with: { name: plan, path: plan.sealed, retention-days: 7, overwrite: true }

  apply:
    needs: plan
    if: needs.plan.outputs.changes
    runs-on: ubuntu-24.04
    environment: production
    permissions:
      contents: read
      pull-requests: write
    steps:
      # The approval may come late, and this job can be run again by itself.
      - name: Refuse an older commit, which would undo later merges
        run: |
          latest=$(gh api "repos/$GITHUB_REPOSITORY/git/ref/heads/main" --jq .object.sha)
          if [ "$latest" != "$GITHUB_SHA" ]; then
            echo "main is at $latest. Apply that commit's run instead." >&2
            exit 1
          fi
        env:
          GH_TOKEN: ${{ github.token }}
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: OWNER/planwalk/.github/actions/setup@v0.1.0
      # Sign in to your cloud here, with a role that only this environment can take.
      - uses: actions/download-artifact@v8
        with: { name: plan }
      - run: ci/unseal plan.sealed "$DIRECTORY"
        env:
          ARTIFACT_KEY: ${{ secrets.ARTIFACT_KEY }}
      - run: planwalk -chdir="$DIRECTORY" init -input=false -lockfile=readonly
      # A cancellation signals only the step's first process, so planwalk takes the shell's place.
      - run: exec planwalk -chdir="$DIRECTORY" apply -input=false -lock-timeout=5m -markdown="$RUNNER_TEMP/result.md" tfplan
      - if: failure() || cancelled()
        run: ci/seal recovery "$DIRECTORY" recovery.sealed
        env:
          ARTIFACT_KEY: ${{ secrets.ARTIFACT_KEY }}
      - if: failure() || cancelled()
        uses: actions/upload-artifact@v7
        with:
          name: recovery-${{ github.run_attempt }}
          path: recovery.sealed
          if-no-files-found: ignore
      - if: always()
        run: if [ -f "$RUNNER_TEMP/result.md" ]; then ci/github-comment "$RUNNER_TEMP/result.md"; fi
        env:
          GH_TOKEN: ${{ github.token }}
