//! A provider for tests, stricter than a real one: `fake-provider PROTOCOL CLOUD-DIRECTORY`.
//!
//! It shares no code with the engine but the generated messages. Each misuse of the protocol is
//! answered with an error and written to `violations`, which fails the test.
//!
//! - `fake_object`: a change of `name` or `trigger` replaces it; `value`, `needs` (ids that must
//!   exist), `secret` (sensitive), `zone` (has a default), `rule { port }` (a set of blocks, each
//!   with a computed `id`) and, in protocol 6, `settings = { size, tier }` are updated in place.
//!   `token_wo` is write-only. It computes `id` (`NAME-N`) and `output` (`value` and a `!`).
//!   It can be imported by id or by the identity `{ id }`, and moved from `terraform_data`.
//! - `data.fake_lookup`: `ids` of the objects called `name`.
//! - `ephemeral.fake_token`: `value` is `token-NAME`. With `renew = true` it asks to be renewed.
//! - `provider::fake::shout(text)`: upper case, and an error for the empty string.
//!
//! Each line of the file `faults` is `CALL NAME FAULT`, where NAME may be `*`. The calls are
//! `start`, `schema`, `configure` (named by `region`), `validate`, `upgrade`, `read`, `plan`,
//! `create`, `update`, `delete`, `import`, `generate`, `move`, `lookup`, `open`, `renew`, `close`
//! and `call`.
//!
//! | Fault | Effect |
//! |---|---|
//! | `fail`, `warn` | an error and nothing done; a warning |
//! | `partial` | the change is made and returned, with an error |
//! | `crash`, `freeze` | the process prints a panic and exits; it stops itself with a signal |
//! | `hang`, `wait`, `delay=MS` | no answer until asked to stop; until the fault is removed; for a time |
//! | `lie`, `unknown`, `null`, `garbage`, `leak` | the answer has another `value`; an unknown `output`; no object; unreadable bytes; `token_wo` |
//! | `defer`, `defer-until=NAME` | the work is put off for an absent prerequisite; until an object called NAME exists. It is an error unless deferral was offered |
//! | `defer-unknown` | a plan with an unknown argument is put off, if deferral was offered |
//! | `legacy` | the answer claims the legacy type system |
//! | `log` | a log line, and more plain output than a pipe holds |
//! | `ask`, `ask-quietly` | a program asks for a `code: ` on the terminal, with or without echo, and the call `answer CODE` is logged |
//!
//! | Variable | Effect |
//! |---|---|
//! | `FAKE_LARGE_SCHEMA` | the schema is large enough to be cached |
//! | `FAKE_NEEDS_REGION` | `region` is required, unless `FAKE_REGION` is set or the file `region` exists |
//! | `FAKE_SECRET_MAP` | `fake_object` also has `secrets`, a sensitive map |
//! | `FAKE_SHARED` | it may be configured again, as when it is attached to; the first configuration stays |
//! | `FAKE_TAGS` | `fake_object` also has `tags`, a map |
//! | `FAKE_TRANSPORT` | see `listener.rs` |

mod cloud;
mod listener;
mod object;
mod schema;
mod service;
mod wire;

use std::convert::Infallible;
use std::sync::Arc;

use bytes::Bytes;
use planwalk_proto::{BytesCodec, MESSAGE_LIMIT, Protocol, SHUTDOWN_PATH};
use tokio::signal::unix::{SignalKind, signal};
use tokio_stream::wrappers::UnixListenerStream;
use tonic::body::Body;
use tonic::server::Grpc;
use tonic::transport::Server;
use tower::service_fn;

async fn serve(
    provider: Arc<service::Fake>,
    protocol: Protocol,
    request: http::Request<Body>,
) -> Result<http::Response<Body>, Infallible> {
    let path = request.uri().path().to_owned();
    if path == SHUTDOWN_PATH {
        std::process::exit(0);
    }
    let answer = service_fn(move |request: tonic::Request<Bytes>| {
        let provider = provider.clone();
        let path = path.clone();
        async move {
            planwalk_proto::answer(provider, protocol, &path, request.into_inner())
                .await
                .map(tonic::Response::new)
        }
    });
    let mut grpc = Grpc::new(BytesCodec).max_decoding_message_size(MESSAGE_LIMIT);
    Ok(grpc.unary(answer, request).await)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, number, directory] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: fake-provider PROTOCOL CLOUD-DIRECTORY".into());
    };
    std::env::var("TF_PLUGIN_MAGIC_COOKIE")?;
    // A real provider, too, leaves Ctrl-C to the engine.
    let _interrupts = signal(SignalKind::interrupt())?;
    let cloud = cloud::Cloud::new(directory.into());
    cloud.append("processes", &std::process::id().to_string());
    cloud
        .begin("start", "provider")
        .map_err(|error| error.summary)?;

    let socket = listener::listen(number).await?;

    let protocol = Protocol::from_number(number.parse()?).ok_or("no such protocol")?;
    let provider = Arc::new(service::Fake::new(protocol, cloud));
    let router = service_fn(move |request| serve(provider.clone(), protocol, request));
    let incoming = UnixListenerStream::new(socket);
    Ok(Server::builder()
        .serve_with_incoming(router, incoming)
        .await?)
}
