# Plans the default branch each night, and keeps one issue open for as long as the plan is not empty.
name: Drift

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read
  issues: write

# Not the group of the applies, where this run would displace one that waits.
concurrency: drift-infrastructure

env:
  DIRECTORY: infrastructure

jobs:
  drift:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: OWNER/planwalk/.github/actions/setup@v0.1.0
      # Sign in to your cloud here, with a role that can only read.
      - run: planwalk -chdir="$DIRECTORY" init -input=false -lockfile=readonly
      - id: plan
        if: ${{ !cancelled() }}
        run: |
          status=0
          planwalk -chdir="$DIRECTORY" plan -input=false -lock=false -detailed-exitcode \
            -markdown="$RUNNER_TEMP/plan.md" || status=$?
          echo "status=$status" >>"$GITHUB_OUTPUT"
          [ "$status" = 0 ] || [ "$status" = 2 ]
      # A plan that failed is reported too: it does not show that all is well.
      - if: ${{ !cancelled() }}
        run: |
          export TITLE="Drift in $DIRECTORY"
          issues=repos/$GITHUB_REPOSITORY/issues
          open=$(gh api --paginate "$issues?state=open&per_page=100" --jq '
            .[] | select(.user.login == "github-actions[bot]" and .title == env.TITLE) | .number')
          state=open
          if [ "$STATUS" = 0 ]; then state=closed; fi
          if [ -n "$open" ]; then
            gh api --silent --method PATCH "$issues/${open%%$'\n'*}" \
              --raw-field "state=$state" --field "body=@$RUNNER_TEMP/plan.md"
          elif [ "$state" = open ]; then
            gh api --silent --method POST "$issues" \
              --raw-field "title=$TITLE" --field "body=@$RUNNER_TEMP/plan.md"
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          STATUS: ${{ steps.plan.outputs.status }}
