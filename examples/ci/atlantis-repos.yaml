# Atlantis's server-side repo config, for a server on which `terraform` is a link to planwalk.

repos:
  - id: /.*/
    workflow: planwalk
    apply_requirements: [approved, mergeable]

workflows:
  planwalk:
    plan:
      steps: [init, plan]
    apply:
      steps:
        # Atlantis deletes its clone with the pull request's lock, so what a failed apply left is
        # copied out of it. $HOME must be on a disk that outlives the server.
        - run: |
            if terraform apply -input=false "$PLANFILE"; then
              rm "$PLANFILE"
              exit
            fi
            files=$(find . -type f \( -name 'errored*.tfstate' -o -path './.terraform/planwalk/states/*' \))
            if [ -n "$files" ]; then
              mkdir -p "$HOME/recovery"
              archive=$(mktemp "$HOME/recovery/$BASE_REPO_NAME-$PULL_NUM.XXXXXX")
              echo "$files" | tar -czf "$archive" -T - && echo "What the apply left is in $archive."
            fi
            exit 1
