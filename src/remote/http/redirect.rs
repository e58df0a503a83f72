//! Which redirects are followed, and what goes along.

use reqwest::Method;
use reqwest::header::{HeaderMap, LOCATION};

use super::{Failure, Request};

pub(super) const MOST_REDIRECTS: usize = 10;

/// The only headers that follow a redirect to another origin. Any other may be a credential: the
/// `http` backend lets users name their own.
const PUBLIC_HEADERS: [&str; 4] = ["accept", "content-encoding", "content-md5", "content-type"];

/// The request that `response` asks for, or `None` if `response` is final.
pub(super) fn next_request(
    request: &Request,
    response: &reqwest::Response,
) -> Result<Option<Request>, Failure> {
    let is_followed = match response.status().as_u16() {
        307 | 308 => true,
        // These would turn a write into a GET, which would then seem to have succeeded.
        301..=303 => matches!(request.method, Method::GET | Method::HEAD),
        _ => false,
    };
    if !is_followed {
        return Ok(None);
    }
    let Some(location) = response.headers().get(LOCATION) else {
        return Ok(None);
    };
    let location = String::from_utf8_lossy(location.as_bytes());
    let url = request
        .url
        .join(&location)
        .map_err(|_| Failure::InvalidRedirect)?;
    match (request.url.scheme(), url.scheme()) {
        ("https", "http") => return Err(Failure::InsecureRedirect),
        (_, "http" | "https") => {}
        _ => return Err(Failure::InvalidRedirect),
    }
    let is_same_origin = url.origin() == request.url.origin();
    if !is_same_origin && request.is_form() {
        // Forms are how tokens are asked for, so the body is itself a credential.
        return Ok(None);
    }
    let mut headers = HeaderMap::new();
    for (name, value) in &request.headers {
        if is_same_origin || PUBLIC_HEADERS.contains(&name.as_str()) {
            headers.append(name, value.clone());
        }
    }
    Ok(Some(Request {
        method: request.method.clone(),
        url,
        headers,
        body: request.body.clone(),
    }))
}
