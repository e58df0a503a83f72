# Plans each merge request. After a merge, plans again and applies that plan when someone starts
# `apply`. A scheduled pipeline fails if the default branch's plan is not empty.

default:
  # An image of yours with planwalk, bash, curl, jq and openssl.
  image: $PLANWALK_IMAGE

variables:
  DIRECTORY: infrastructure

review:
  rules:
    # A plan runs the merge request's code, so a fork must never get credentials.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
  # A later push ends the earlier plan, which could otherwise post last.
  interruptible: true
  script:
    # The plan runs after a failed init too, so that the comment does not keep an older plan.
    - status=0
    - planwalk -chdir="$DIRECTORY" init -input=false -lockfile=readonly || status=$?
    - planwalk -chdir="$DIRECTORY" plan -input=false -lock=false -markdown="$PWD/plan.md" || status=$?
    - ci/gitlab-comment plan.md
    - exit "$status"

plan:
  rules: &after-merge
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE != "schedule"
  script:
    - planwalk -chdir="$DIRECTORY" init -input=false -lockfile=readonly
    - planwalk -chdir="$DIRECTORY" plan -input=false -lock=false -out=tfplan -markdown="$PWD/plan.md"
    - ci/seal plan "$DIRECTORY" plan.sealed
  artifacts:
    paths: [plan.md, plan.sealed]
    access: developer
    expire_in: 7 days

apply:
  stage: deploy
  needs: [plan]
  rules: *after-merge
  when: manual
  # Otherwise the pipeline would pass when this manual job fails.
  allow_failure: false
  environment: production
  resource_group: infrastructure
  variables:
    # A job that times out uploads nothing, so the script is stopped well before that.
    RUNNER_SCRIPT_TIMEOUT: 50m
  timeout: 1h
  script:
    - ci/unseal plan.sealed "$DIRECTORY"
    - planwalk -chdir="$DIRECTORY" init -input=false -lockfile=readonly
    - planwalk -chdir="$DIRECTORY" apply -input=false -lock-timeout=5m -markdown="$PWD/result.md" tfplan
  after_script:
    - if [ "$CI_JOB_STATUS" != success ]; then ci/seal recovery "$DIRECTORY" recovery.sealed; fi
    - if [ -f result.md ]; then ci/gitlab-comment result.md; fi
  artifacts:
    when: on_failure
    paths: [recovery.sealed]
    access: developer
    expire_in: 90 days

drift:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - planwalk -chdir="$DIRECTORY" init -input=false -lockfile=readonly
    - planwalk -chdir="$DIRECTORY" plan -input=false -lock=false -detailed-exitcode -markdown="$PWD/drift.md"
  artifacts:
    when: on_failure
    paths: [drift.md]
    access: developer
