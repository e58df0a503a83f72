//! A small HTTP server on loopback, for services that have no emulator.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use parking_lot::{Mutex, MutexGuard};
use percent_encoding::percent_decode_str;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, UnixListener};
use tokio::sync::oneshot;
use tokio_stream::wrappers::{TcpListenerStream, UnixListenerStream};
use tokio_stream::{Stream, StreamExt};

pub struct Request {
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    headers: BTreeMap<String, String>,
    pub body: String,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn form(&self) -> BTreeMap<String, String> {
        url::form_urlencoded::parse(self.body.as_bytes())
            .into_owned()
            .collect()
    }
}

pub type Reply = (u16, String);

pub fn reply(status: u16, body: impl ToString) -> Reply {
    (status, body.to_string())
}

/// Runs until dropped. It is built on hyper, because tiny_http can leave one of several
/// connections that arrive together unread until another closes.
pub struct Server<S> {
    pub url: String,
    state: Arc<Mutex<S>>,
    _stop: oneshot::Sender<()>,
}

type Handler<S> = fn(&mut S, &Request) -> Reply;

impl<S: Send + 'static> Server<S> {
    pub fn start(state: S, handle: Handler<S>) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        listener.set_nonblocking(true).unwrap();
        Self::serve(url, state, handle, || {
            TcpListenerStream::new(TcpListener::from_std(listener).unwrap())
        })
    }

    /// Listens on a Unix socket, for a client that speaks plain HTTP nowhere else.
    pub fn start_at(socket: &Path, state: S, handle: Handler<S>) -> Self {
        let listener = std::os::unix::net::UnixListener::bind(socket).unwrap();
        listener.set_nonblocking(true).unwrap();
        Self::serve("http://localhost".to_owned(), state, handle, || {
            UnixListenerStream::new(UnixListener::from_std(listener).unwrap())
        })
    }

    /// `listen` is called inside the server's runtime.
    fn serve<L, C>(
        url: String,
        state: S,
        handle: Handler<S>,
        listen: impl FnOnce() -> L + Send + 'static,
    ) -> Self
    where
        L: Stream<Item = std::io::Result<C>> + Unpin + Send,
        C: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    {
        let (stop, stopped) = oneshot::channel();
        let state = Arc::new(Mutex::new(state));
        let shared = state.clone();
        let service = service_fn(move |request| answer(request, shared.clone(), handle));
        let accept = async move {
            let mut connections = listen();
            while let Some(connection) = connections.next().await {
                let Ok(connection) = connection else { continue };
                // A request counts even if its sender is killed before the answer.
                let served = http1::Builder::new()
                    .half_close(true)
                    .serve_connection(TokioIo::new(connection), service.clone());
                tokio::spawn(served);
            }
        };
        std::thread::spawn(move || {
            let mut builder = tokio::runtime::Builder::new_current_thread();
            builder.enable_io().build().unwrap().block_on(async {
                tokio::select! {
                    () = accept => {}
                    _ = stopped => {}
                }
            });
        });
        Self {
            url,
            state,
            _stop: stop,
        }
    }

    pub fn state(&self) -> MutexGuard<'_, S> {
        self.state.lock()
    }
}

async fn answer<S>(
    incoming: http::Request<Incoming>,
    state: Arc<Mutex<S>>,
    handle: Handler<S>,
) -> hyper::Result<http::Response<String>> {
    let (head, body) = incoming.into_parts();
    let body = body.collect().await?.to_bytes();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let query = head.uri.query().unwrap_or_default();
    let headers = head.headers.iter();
    let request = Request {
        method: head.method.to_string(),
        path: percent_decode_str(head.uri.path())
            .decode_utf8_lossy()
            .into_owned(),
        query: url::form_urlencoded::parse(query.as_bytes())
            .into_owned()
            .collect(),
        headers: headers
            .map(|(name, value)| (name.to_string(), text(value.as_bytes())))
            .collect(),
        body: text(&body),
    };
    let (status, body) = handle(&mut state.lock(), &request);
    let mut response = http::Response::builder()
        .status(status)
        .header("content-type", "text/plain; charset=UTF-8");
    if (300..400).contains(&status) {
        response = response.header("location", &body);
    }
    Ok(response.body(body).unwrap())
}
