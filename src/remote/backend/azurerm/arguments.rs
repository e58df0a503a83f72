//! The `azurerm` backend's arguments.

use crate::backend::settings::Argument;
use crate::backend::settings::Shape::{Flag, Text};

pub(crate) const ALL: &[Argument] = &[
    ("access_key", Text),
    ("ado_pipeline_service_connection_id", Text),
    ("client_certificate", Text),
    ("client_certificate_password", Text),
    ("client_certificate_path", Text),
    ("client_id", Text),
    ("client_id_file_path", Text),
    ("client_secret", Text),
    ("client_secret_file_path", Text),
    ("container_name", Text),
    ("endpoint", Text),
    ("environment", Text),
    ("key", Text),
    ("lookup_blob_endpoint", Flag),
    ("metadata_host", Text),
    ("msi_endpoint", Text),
    ("oidc_request_token", Text),
    ("oidc_request_url", Text),
    ("oidc_token", Text),
    ("oidc_token_file_path", Text),
    ("resource_group_name", Text),
    ("sas_token", Text),
    ("snapshot", Flag),
    ("storage_account_name", Text),
    ("subscription_id", Text),
    ("tenant_id", Text),
    ("use_aks_workload_identity", Flag),
    ("use_azuread_auth", Flag),
    ("use_cli", Flag),
    ("use_msi", Flag),
    ("use_oidc", Flag),
];

pub(crate) const CERTIFICATE: &str = "planwalk cannot sign in with a client certificate. Sign in with `az login`, which can, and leave the argument out.";

pub(crate) const REFUSED: &[(&str, &str)] = &[
    ("client_certificate", CERTIFICATE),
    ("client_certificate_path", CERTIFICATE),
];
