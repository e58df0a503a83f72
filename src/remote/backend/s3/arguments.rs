//! The `s3` backend's arguments.

use crate::backend::settings::Argument;
use crate::backend::settings::Shape::{Count, Flag, Object, Text, TextMap, TextSet};

pub(crate) const ALL: &[Argument] = &[
    ("access_key", Text),
    ("acl", Text),
    ("allowed_account_ids", TextSet),
    ("assume_role", Object(ASSUME_ROLE)),
    ("assume_role_with_web_identity", Object(WEB_IDENTITY)),
    ("bucket", Text),
    ("custom_ca_bundle", Text),
    ("dynamodb_endpoint", Text),
    ("dynamodb_table", Text),
    ("ec2_metadata_service_endpoint", Text),
    ("ec2_metadata_service_endpoint_mode", Text),
    ("encrypt", Flag),
    ("endpoint", Text),
    ("endpoints", Object(ENDPOINTS)),
    ("forbidden_account_ids", TextSet),
    ("force_path_style", Flag),
    ("http_proxy", Text),
    ("https_proxy", Text),
    ("iam_endpoint", Text),
    ("insecure", Flag),
    ("key", Text),
    ("kms_key_id", Text),
    ("max_retries", Count),
    ("no_proxy", Text),
    ("profile", Text),
    ("region", Text),
    ("retry_mode", Text),
    ("secret_key", Text),
    ("shared_config_files", TextSet),
    ("shared_credentials_file", Text),
    ("shared_credentials_files", TextSet),
    ("skip_credentials_validation", Flag),
    ("skip_metadata_api_check", Flag),
    ("skip_region_validation", Flag),
    ("skip_requesting_account_id", Flag),
    ("skip_s3_checksum", Flag),
    ("sse_customer_key", Text),
    ("sts_endpoint", Text),
    ("sts_region", Text),
    ("token", Text),
    ("use_dualstack_endpoint", Flag),
    ("use_fips_endpoint", Flag),
    ("use_lockfile", Flag),
    ("use_path_style", Flag),
    ("workspace_key_prefix", Text),
];

const ASSUME_ROLE: &[Argument] = &[
    ("duration", Text),
    ("external_id", Text),
    ("policy", Text),
    ("policy_arns", TextSet),
    ("role_arn", Text),
    ("session_name", Text),
    ("source_identity", Text),
    ("tags", TextMap),
    ("transitive_tag_keys", TextSet),
];

const WEB_IDENTITY: &[Argument] = &[
    ("duration", Text),
    ("policy", Text),
    ("policy_arns", TextSet),
    ("role_arn", Text),
    ("session_name", Text),
    ("web_identity_token", Text),
    ("web_identity_token_file", Text),
];

const ENDPOINTS: &[Argument] = &[
    ("dynamodb", Text),
    ("iam", Text),
    ("s3", Text),
    ("sso", Text),
    ("sts", Text),
];

const OLD_ROLE: &str = "Terraform 1.10 removed it. Use `assume_role = { role_arn = ... }`.";
const TAGS: &str = "It is OpenTofu's own, and planwalk does not tag objects.";

pub(crate) const REFUSED: &[(&str, &str)] = &[
    ("role_arn", OLD_ROLE),
    ("session_name", OLD_ROLE),
    ("external_id", OLD_ROLE),
    ("state_tags", TAGS),
    ("lock_tags", TAGS),
];
