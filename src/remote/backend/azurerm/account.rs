//! A storage account: where its blobs are, and how requests to it are authorised.

use object_store::azure::{AzureAccessKey, AzureAuthorizer, AzureCredential, split_sas};
use object_store::client::HttpRequestBody;
use reqwest::Method;
use serde_json::Value as Json;
use url::Url;

use super::identity::Identity;
use crate::backend::Result;
use crate::backend::settings::Arguments;
use crate::backend::web::{self, Answer, Call, TokenCache, Web, causes};
use planwalk_lang::diag::Diagnostic;

const STORAGE_RESOURCE: &str = "https://storage.azure.com";
const MANAGEMENT_VERSION: &str = "2023-01-01";

pub struct Account {
    web: Web,
    name: String,
    pub endpoint: Url,
    access: Access,
}

enum Access {
    /// An account key or a shared access signature.
    Fixed(AzureCredential),
    EntraId(Box<Identity>, TokenCache),
}

/// The endpoints of one Azure cloud.
struct Cloud {
    login: String,
    management: String,
    storage_suffix: String,
}

impl Cloud {
    fn new(arguments: &Arguments<'_>, web: &Web) -> Result<Self> {
        let [login, management, storage_suffix] = match arguments.text(
            "metadata_host",
            &["ARM_METADATA_HOSTNAME", "ARM_METADATA_HOST"],
        ) {
            Some(host) => {
                let url = web::parse_url(
                    &format!("https://{host}/metadata/endpoints?api-version=2022-09-01"),
                    "metadata_host",
                )?;
                let metadata: Json = web
                    .send(Call::new(Method::GET, url))?
                    .json("Cannot read the Azure cloud's metadata")?;
                [
                    "/authentication/loginEndpoint",
                    "/resourceManager",
                    "/suffixes/storage",
                ]
                .map(|field| text_at(&metadata, field))
            }
            None => match &*arguments
                .text("environment", &["ARM_ENVIRONMENT"])
                .unwrap_or("public")
                .to_lowercase()
            {
                "public" | "global" => [
                    "https://login.microsoftonline.com",
                    "https://management.azure.com",
                    "core.windows.net",
                ],
                "usgovernment" => [
                    "https://login.microsoftonline.us",
                    "https://management.usgovcloudapi.net",
                    "core.usgovcloudapi.net",
                ],
                "china" => [
                    "https://login.chinacloudapi.cn",
                    "https://management.chinacloudapi.cn",
                    "core.chinacloudapi.cn",
                ],
                _ => {
                    return Err(arguments
                        .invalid("environment", "it must be public, usgovernment or china"));
                }
            }
            .map(str::to_owned),
        };
        Ok(Cloud {
            login: arguments
                .variable(&["AZURE_AUTHORITY_HOST"])
                .map_or(login, str::to_owned),
            management: arguments
                .text("endpoint", &["ARM_ENDPOINT"])
                .map_or(management, str::to_owned),
            storage_suffix,
        })
    }
}

fn text_at(json: &Json, pointer: &str) -> String {
    json.pointer(pointer)
        .and_then(Json::as_str)
        .unwrap_or_default()
        .to_owned()
}

impl Account {
    pub fn new(arguments: &Arguments<'_>) -> Result<Self> {
        let name = arguments.required("storage_account_name", &[])?;
        if !name
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
        {
            return Err(arguments.invalid(
                "storage_account_name",
                "it may hold only lower-case letters and digits",
            ));
        }
        let web = Web::default();
        let cloud = Cloud::new(arguments, &web)?;
        let manage = |method, action: Option<&str>| manage(arguments, &web, &cloud, method, action);
        let key = |text: &str| match AzureAccessKey::try_new(text) {
            Ok(key) => Ok(Access::Fixed(AzureCredential::AccessKey(key))),
            Err(_) => Err(arguments.invalid("access_key", "it is not base64")),
        };
        let access = if let Some(text) = arguments.text("access_key", &["ARM_ACCESS_KEY"]) {
            key(text)?
        } else if let Some(token) = arguments.text("sas_token", &["ARM_SAS_TOKEN"]) {
            let pairs = split_sas(token)
                .map_err(|_| arguments.invalid("sas_token", "it is not a query string"))?;
            Access::Fixed(AzureCredential::SASToken(pairs))
        } else if arguments.enabled("use_azuread_auth", &["ARM_USE_AZUREAD"]) {
            Access::EntraId(
                Box::new(Identity::new(arguments, &cloud.login)?),
                TokenCache::default(),
            )
        } else {
            key(&text_at(
                &manage(Method::POST, Some("listKeys"))?,
                "/keys/0/value",
            ))?
        };
        let endpoint = match arguments.variable(&["AZURE_STORAGE_SERVICE_ENDPOINT"]) {
            Some(url) => url.to_owned(),
            None if arguments.enabled("lookup_blob_endpoint", &["ARM_USE_DNS_ZONE_ENDPOINT"]) => {
                text_at(
                    &manage(Method::GET, None)?,
                    "/properties/primaryEndpoints/blob",
                )
            }
            None => format!("https://{name}.blob.{}", cloud.storage_suffix),
        };
        Ok(Account {
            endpoint: web::parse_url(&endpoint, "The blob endpoint")?,
            web,
            name: name.to_owned(),
            access,
        })
    }

    pub fn send(&self, mut call: Call) -> Result<Answer> {
        let token;
        let credential = match &self.access {
            Access::Fixed(credential) => credential,
            Access::EntraId(identity, cache) => {
                token = AzureCredential::BearerToken(
                    cache.get(|| identity.token(&self.web, STORAGE_RESOURCE))?,
                );
                &token
            }
        };
        let unsigned = |error: &dyn std::error::Error| {
            Diagnostic::error("Cannot sign a request to Azure").detail(causes(error))
        };
        // The signature covers the body's length, but not the body.
        if !call.body.is_empty() {
            call.headers
                .insert("content-length", call.body.len().into());
        }
        let request = http::Request::builder()
            .method(call.method.clone())
            .uri(call.url.as_str());
        let mut request = request
            .body(HttpRequestBody::empty())
            .map_err(|error| unsigned(&error))?;
        *request.headers_mut() = std::mem::take(&mut call.headers);
        AzureAuthorizer::new(credential, &self.name)
            .try_authorize(&mut request)
            .map_err(|error| unsigned(&error))?;
        let url = Url::parse(&request.uri().to_string()).map_err(|error| unsigned(&error))?;
        self.web.send(Call {
            url,
            headers: request.into_parts().0.headers,
            ..call
        })
    }
}

/// Asks the Resource Manager about the account.
fn manage(
    arguments: &Arguments<'_>,
    web: &Web,
    cloud: &Cloud,
    method: Method,
    action: Option<&str>,
) -> Result<Json> {
    let (group, account) = (
        arguments.required("resource_group_name", &[])?,
        arguments.required("storage_account_name", &[])?,
    );
    let identity = Identity::new(arguments, &cloud.login)?;
    let subscription = identity
        .subscription()?
        .ok_or_else(|| arguments.missing("subscription_id", &["ARM_SUBSCRIPTION_ID"]))?;
    let path = [
        "subscriptions",
        &subscription,
        "resourceGroups",
        group,
        "providers",
        "Microsoft.Storage",
        "storageAccounts",
        account,
    ];
    let url = web::below(
        &web::parse_url(&cloud.management, "endpoint")?,
        path.into_iter().chain(action),
    );
    let token = identity.token(web, cloud.management.trim_end_matches('/'))?;
    web.send(
        Call::new(method, url)
            .query("api-version", MANAGEMENT_VERSION)
            .bearer(&token.text)?,
    )?
    .json("Cannot look up the storage account")
}
